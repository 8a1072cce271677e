package host

import (
	"fmt"
	"strconv"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
)

var checkMode = nameRule(`0?[0-7]{3,4}|0`, `must be three or four octal digits in quotes, such as "0644"`)

// readMode reads permissions that are written in octal.
func readMode(b *args.Block, name, doc string) args.Arg[int] {
	return args.Parse(b.Word(name, doc).Check(checkMode), func(text string) (int, error) {
		mode, err := strconv.ParseInt(text, 8, 16)
		return int(mode), err
	})
}

func readMaxMode(b *args.Block) args.Arg[int] {
	return readMode(b, "max_mode",
		"The most permissive mode that is allowed, in octal. No other bit may be set, and that includes setuid, setgid and sticky. "+
			"For example, `\"0640\"` allows `0600` and `0440`, but not `0604`.")
}

// judgeMaxMode judges max_mode if it is asserted.
func judgeMaxMode(in judging, most args.Arg[int], mode int) {
	if most.Given() {
		in.about("mode").judge(mode&^most.Value == 0, fmt.Sprintf("%04o or stricter", most.Value), fmt.Sprintf("%04o", mode))
	}
}
