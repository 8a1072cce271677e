package host_test

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host/versions"
)

// testVersionOrders compares random versions as the package managers themselves do.
func testVersionOrders(s system) {
	const pairs = 150
	c := s.copy()
	for _, manager := range []struct {
		name  string
		order versions.Order
		parts [][]string // A version is one of each.
		// script prints -1, 0 or 1 for each line of two versions in /tmp/pairs.
		script string
	}{
		{
			"dpkg", versions.Dpkg,
			[][]string{
				{"0:", "0:", "1:"},
				{"1", "01", "10"},
				{"", ".0", ".9", ".10", "a", "+"},
				{"", "~", "~~", "~rc1", "+dfsg", "-b", "A"},
				{"-1", "-1~bpo", "-1+b1", "-10"},
			},
			`while read a b; do
				if dpkg --compare-versions $a lt $b; then echo -1; elif dpkg --compare-versions $a eq $b; then echo 0; else echo 1; fi
			done </tmp/pairs`,
		},
		{
			"rpm", versions.RPM,
			[][]string{
				{"0:", "0:", "1:"},
				{"1", "01", "10"},
				{"", ".0", "_0", ".9", ".10", "a", ".a"},
				{"", "~", "~rc1", "^", "^git1", "+", "A"},
				{"-1", "-1.el9", "-1.el9_2", "-10"},
			},
			`rpm -E '%{lua: for line in io.lines("/tmp/pairs") do
				local a, b = line:match("(%S+) (%S+)"); a, b = rpm.ver(a), rpm.ver(b); print((a < b and -1 or a == b and 0 or 1) .. " ")
			end}'`,
		},
		{
			"pacman", versions.Pacman,
			[][]string{
				{"0:", "0:", "1:"},
				{"1", "01", "10"},
				{"", ".0", "_0", "..0", ".10", "a", ".a"},
				{"", "rc", "rc1", ".r1", "+", "+1", "A"},
				{"-1", "-1.1", "-10"},
			},
			pacmanBuilder + `n=0
			while read a b; do n=$((n + 1)); build p$n $a; echo "p$n<$b" >>less; echo "p$n=$b" >>same; done </tmp/pairs
			pacman -U --noconfirm *.pkg.tar >/dev/null
			pacman -T $(cat less same) >unmet || true
			paste less same | awk 'NR == FNR { unmet[$0]; next } { print !($1 in unmet) ? -1 : !($2 in unmet) ? 0 : 1 }' unmet -`,
		},
		{
			"pip", versions.Pip,
			[][]string{{"0!", "0!", "1!"}, {"1", "10"}, {"", ".0", ".0.0", ".9", ".10"}, {"", "", "a1", "b2", "rc1"}, {"", ".post1"}, {"", ".dev1"}},
			`python3 -c 'from pip._vendor.packaging.version import Version as V
for line in open("/tmp/pairs"): a, b = map(V, line.split()); print((a > b) - (a < b))'`,
		},
		{
			"gem", versions.Gem,
			[][]string{{"1", "10"}, {"", ".0", ".0.0", ".9", ".10"}, {"", ".a", ".ab", ".B", ".rc1", ".rc.1", "-1", ".pre"}, {"", ".0", ".2"}},
			`ruby -e 'File.foreach("/tmp/pairs") { |line| a, b = line.split.map { Gem::Version.new(_1) }; puts a <=> b }'`,
		},
	} {
		random := rand.New(rand.NewPCG(1, 2))
		var lines []string
		for range pairs {
			var a, b string
			for _, choices := range manager.parts {
				part := choices[random.IntN(len(choices))]
				if a += part; random.IntN(3) == 0 { // Mostly alike, or the first part would decide.
					part = choices[random.IntN(len(choices))]
				}
				b += part
			}
			lines = append(lines, a+" "+b)
		}
		signs := strings.Fields(c.shell(fmt.Sprintf("echo '%s' >/tmp/pairs\n%s", strings.Join(lines, "\n"), manager.script)))
		if len(signs) != pairs {
			s.t.Fatalf("%s said %q", manager.name, signs)
		}
		for i, line := range lines {
			a, b, _ := strings.Cut(line, " ")
			for operator, sign := range map[string]string{"<": "-1", "=": "0", ">": "1"} {
				constraint, err := versions.ParseConstraint(operator + b)
				if err != nil {
					s.t.Fatal(err)
				}
				if allows, err := constraint.Allows(manager.order, a); err != nil || allows != (signs[i] == sign) {
					s.t.Errorf("%s %s %s is %v (%v), but %s compares them as %s", a, operator, b, allows, err, manager.name, signs[i])
				}
			}
		}
	}
}
