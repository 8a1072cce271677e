package facts

import (
	"errors"
	"strings"
)

// OSID returns the distribution's ID.
func (q *Query) OSID() Fact[string] {
	return derive(q.osRelease(), func(release osRelease) (string, error) { return release.need("ID") })
}

// OSVersion returns the distribution's VERSION_ID, with the point release if the host tells it elsewhere.
func (q *Query) OSVersion() Fact[string] {
	findRelease, debian, redHat := q.osRelease(), q.Content("/etc/debian_version"), q.Content("/etc/redhat-release")
	return func(a *Answers) (string, error) {
		release, err := findRelease(a)
		if err != nil {
			return "", err
		}
		version, err := release.need("VERSION_ID")
		var own string // Without it, the version is only less exact.
		switch release["ID"] {
		case "debian", "raspbian":
			own, _ = debian(a)
		case "centos":
			own, _ = redHat(a)
		}
		for word := range strings.FieldsSeq(own + " " + release["VERSION"] + " " + release["PRETTY_NAME"]) {
			if point, found := strings.CutPrefix(word, version+"."); found && point != "" && strings.Trim(point, "0123456789.") == "" {
				return word, err
			}
		}
		return version, err
	}
}

type osRelease map[string]string

func (r osRelease) need(key string) (string, error) {
	if r[key] == "" {
		return "", errors.New("/etc/os-release has no " + key)
	}
	return r[key], nil
}

func (q *Query) osRelease() Fact[osRelease] {
	own, vendors := q.Content("/etc/os-release"), q.Content("/usr/lib/os-release")
	return func(a *Answers) (osRelease, error) {
		text, err := own(a)
		if errors.Is(err, ErrMissing) {
			text, err = vendors(a)
		}
		release := osRelease{}
		for line := range strings.Lines(text) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			release[key] = strings.Trim(value, `"'`)
		}
		return release, required("/etc/os-release", err)
	}
}
