package args

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

type server struct {
	name    string
	wait    time.Duration
	mode    string
	ports   []int
	aliases []string
}

func readServer(b *Block) server {
	name := b.Word("name", "Its name.").Required()
	password := b.Password("password", "Its password.")
	if b.Bool("anonymous", "Sends no password.").Value {
		Forbid("with anonymous = true", password)
	}
	return server{
		name:    name.Value,
		wait:    b.Duration("wait", "How long.").Default(time.Second).Value,
		mode:    b.Choice("mode", "How.", "fast", "safe").Default("safe").Value,
		ports:   b.Ints("ports", "Where.", 1, 9).Value,
		aliases: Many(b, "alias", "Other names.", func(b *Block) string { return b.Word("name", "One.").Required().Value }).Value,
	}
}

type object = map[string]Value

var unknown = Value{State: Unknown}

func TestOneFunctionDeclaresAndReads(t *testing.T) {
	fields := Describe(readServer)
	if len(fields) != 7 || !fields[0].Required || !fields[1].Secret || fields[3].Default != `"1s"` || fields[6].Type != BlockList ||
		fields[6].Fields[0].Name != "name" {
		t.Errorf("%+v", fields)
	}
	got, reading := Read(ObjectValue(object{
		"name": StringValue(" a\r\n"), "password": StringValue("p\r\n"), "mode": StringValue("FAST"),
		"alias": ListValue([]Value{ObjectValue(object{"name": StringValue("b")})}),
	}), readServer)
	if want := (server{name: "a", wait: time.Second, mode: "fast", aliases: []string{"b"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if want := (Reading{Secrets: []string{"p\r\n"}}); !reflect.DeepEqual(reading, want) {
		t.Errorf("got %+v", reading)
	}
}

func TestARuleFiresOnceItCanBeDecided(t *testing.T) {
	for name, c := range map[string]struct {
		config object
		want   Reading
	}{
		"unknown is not absent": {object{"name": unknown}, Reading{Incomplete: true}},
		"nor is it given":       {object{"anonymous": BoolValue(true), "password": unknown}, Reading{Incomplete: true}},
		"an unknown block":      {object{"alias": ListValue([]Value{unknown})}, Reading{Incomplete: true}},
		"a bad item beside an unknown one": {
			object{"ports": ListValue([]Value{unknown, IntValue(10)})},
			Reading{Incomplete: true, Problems: []Problem{{Argument: "ports", Message: "ports item 2 must be a whole number from 1 to 9."}}},
		},
		"a fault in a repeated block": {
			object{"alias": ListValue([]Value{ObjectValue(object{"name": unknown}), ObjectValue(nil)})},
			Reading{Incomplete: true, Problems: []Problem{{Block: []Step{{Name: "alias"}, {Index: 1}}, Argument: "name", Message: "name is required."}}},
		},
	} {
		if _, named := c.config["name"]; !named {
			c.config["name"] = StringValue("a")
		}
		_, reading := Read(ObjectValue(c.config), readServer)
		if reading.Secrets = nil; !reflect.DeepEqual(reading, c.want) {
			t.Errorf("%s: got %+v", name, reading)
		}
	}
}

func TestWhatIsStoredIgnoresSecretsAndFieldsAddedLater(t *testing.T) {
	fields := Describe(readServer)
	stored := ObjectValue(object{"name": StringValue("a")})
	config := ObjectValue(object{"name": StringValue("a"), "password": unknown, "wait": {}, "alias": ListValue(nil)})
	if !WithoutSecrets(fields, config).Equal(WithoutSecrets(fields, stored)) {
		t.Error("they differ")
	}
	if unknown.Equal(unknown) { //nolint:gocritic // That is the point.
		t.Error("two unknown values may turn out to differ")
	}
}

func TestWhatIsSetButNeverReadIsAnError(t *testing.T) {
	inner := ObjectValue(map[string]Value{"read": StringValue("a"), "password": StringValue("b"), "unset": {}})
	_, reading := Read(ObjectValue(map[string]Value{"block": inner}), func(b *Block) string {
		return One(b, "block", "", func(b *Block) string { return b.Text("read", "").Value }).Value
	})
	if len(reading.Problems) != 1 || reading.Problems[0].Argument != "password" {
		t.Errorf("%+v", reading.Problems)
	}
}

func TestEveryPartOfASecretIsConcealed(t *testing.T) {
	config := ObjectValue(map[string]Value{
		"text": StringValue("one"), "list": StringsValue([]string{"two"}),
		"map": ObjectValue(map[string]Value{"key": StringValue("three")}),
	})
	_, reading := Read(config, func(b *Block) bool {
		return AllAbsent(Secret(b.Text("text", "")), Secret(b.List("list", "")), Secret(b.Map("map", "")))
	})
	if got := strings.Join(strings.Fields(strings.Join(reading.Secrets, " ")), " "); got != "one two three" {
		t.Errorf("the secrets are %q", got)
	}
}
