package versions

import "testing"

// The orders themselves are compared with the package managers in the tests of validate_host.
func TestAllows(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		order               Order
		version, constraint string
		want                bool
	}{
		{Dpkg, "1:1.22.1-9+deb12u1", ">= 1.22, < 2", true},
		{Dpkg, "1:1.22.1-9", "1.22.1", true},
		{Dpkg, "1:1.22.1-9", "v1.22.1", true},
		{Dpkg, "1:1.22.1-9", "1.22", false},
		{Dpkg, "1:1.22.1-9", "> 1.22.1", false},
		{Dpkg, "1:1.22.1-9", "<= 1.22.1", true},
		{Dpkg, "1:1.22.1-9", "!= 1.22.1", false},
		{Dpkg, "1:1.22.1-9", ">=1.22.1-10", false},
		{Dpkg, "1:1.0", ">= 2", false},
		{Dpkg, "1.0", ">= 1:0.5", false},
		{Dpkg, "1.0-beta-2", "> 1.0", true},
		{RPM, "2:1.10-3.el9", "== 1.10", true},
		{RPM, "2:1.10-3.el9", "> 1.10-3", true},
		{RPM, "2:1.10-3.el9", ">= 3:1", false},
		{Pacman, "1:1.0rc1-2", "< 1.0", true},
		{Pacman, "1:1.0-2", "1.0", true},
		{APK, "1.24.0-r15", "1.24.0", true},
		{APK, "1.24.0-r15", "> 1.24.0-r9", true},
		{APK, "1.24.0_rc1-r0", ">= 1.24.0", false},
		{APK, "9.3_p2-r0", "> 9.3, < 9.10", true},
		{APK, "1.1.1w-r1", "> 1.1.1k", true},
		{APK, "1.0-r0", "> 1, < 1.0.0, > 1.0_alpha, < 1.0_p1, < 1.0a", true},
		{APK, "8.2.0015-r0", "< 8.2.002", true},
		{APK, "1.0_git1~ab12-r1", "> 1.0_git1, < 1.0_git2", true},
		{Pip, "2.1.0+cpu", "2.1", true},
		{Pip, "2.1.0+cpu", "2.1.0+cu118", false},
		{Pip, "2.0rc1", ">= 2", false},
		{NPM, "2.0.0-rc.10", "> 2.0.0-rc.9, < 2", true},
		{NPM, "1.10.0+build", "1.10.0", true},
		{Gem, "1.0.a", "< 1.0.ab", true},
	} {
		constraint, err := ParseConstraint(c.constraint)
		if err != nil {
			t.Fatal(c.constraint, err)
		}
		if got, err := constraint.Allows(c.order, c.version); got != c.want || err != nil {
			t.Errorf("%s: %s for %q is %v, %v", c.order.name, c.version, c.constraint, got, err)
		}
	}
}

func TestWhatIsNoVersionIsAnError(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", ">=", "1,", ">= 1 < 2", "=> 1", "~> 1.2", "^1.2", "1.*", "1.x"} {
		if _, err := ParseConstraint(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
	constraint, _ := ParseConstraint("!= 1")
	for _, order := range []Order{Dpkg, APK, Pip, NPM, Gem} {
		if allows, err := constraint.Allows(order, "not a version"); allows || err == nil {
			t.Errorf("%s: got %v, %v", order.name, allows, err)
		}
	}
}

// These pairs are among those that apk-tools publishes to test its own order.
func TestAPKOrder(t *testing.T) {
	t.Parallel()
	for _, pair := range [][2]string{
		{"0.3.4_pre20061029", "0.4.0"},
		{"1.0.2", "1.0.2-r6"},
		{"1.2.9.1", "1.2.9.1-r1"},
		{"1.3-r0", "1.3.1-r0"},
		{"1.3_pre1-r1", "1.3.2"},
		{"1.0_p9-r0", "1.0_p10-r0"},
		{"0.1.0_alpha_pre2", "0.1.0_alpha"},
		{"6.0_pre1", "6.0"},
		{"6.0", "6.0_p1"},
		{"8.2.0", "8.2.001"},
		{"8.2.0015", "8.2.002"},
		{"1.0~1234", "1.0~2345"},
		{"1.0~1234-r1", "1.0~2345-r0"},
		{"1", "18446744073709551615"},
	} {
		if sign, err := compareAPK(pair[0], pair[1]); sign >= 0 || err != nil {
			t.Errorf("%q: got %d, %v", pair, sign, err)
		}
	}
	for _, invalid := range []string{"0.1bc", "0.1a1", "0.1_pre2~", "0.1_foobar", "0.1-r", "0.1-r2_pre1", "0.1-r2.1", ".1", "0.1__alpha"} {
		if _, err := compareAPK(invalid, invalid); err == nil {
			t.Errorf("%q was accepted", invalid)
		}
	}
}

func TestExcludes(t *testing.T) {
	t.Parallel()
	constraint, _ := ParseConstraint(">= 5, != 5.6.0")
	if !constraint.Excludes(Gem, "5.6") || constraint.Excludes(Gem, "4") {
		t.Error("only the version after != is to be excluded")
	}
}

func FuzzVersions(f *testing.F) {
	f.Add(">= 1:1.0~rc1-2, < 2", "1.0_p1-r3")
	f.Fuzz(func(t *testing.T, text, version string) {
		constraint, err := ParseConstraint(text)
		if err != nil {
			return
		}
		if allows, err := constraint.AllowsRelease(version); allows && err != nil {
			t.Errorf("the release is allowed, with the error %v", err)
		}
		for _, order := range []Order{Dpkg, RPM, APK, Pacman, Pip, NPM, Gem} {
			if allows, err := constraint.Allows(order, version); allows && err != nil {
				t.Errorf("%s allows it, with the error %v", order.name, err)
			}
		}
	})
}
