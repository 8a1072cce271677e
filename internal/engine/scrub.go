package engine

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// MaxStored is the most of an output that store_output keeps.
const MaxStored = 64 << 10

const (
	maxValue     = 256  // Bytes shown of what was wanted or seen.
	maxReason    = 1024 // Bytes shown of a subject, reason or hint.
	excerptBytes = 512
	excerptLines = 20
	maxLastLines = 4 << 10 // Bytes, since a line can be of any length.
)

// scrub returns what may be shown and stored of an attempt. Every attempt goes
// through here, and nothing that it read is referred to afterwards.
func (r *Run) scrub(raw verdict.Attempt) verdict.Attempt {
	clean := raw
	clean.Findings, clean.Outputs, clean.Observed = nil, nil, nil
	passed, held := raw.Passed(), false
	for _, finding := range raw.Findings {
		// One that holds is always kept, since an attempt that examined nothing does not pass.
		if finding.Outcome != verdict.Holds || r.ListHolding || !held {
			held = held || finding.Outcome == verdict.Holds
			clean.Add(r.scrubFinding(finding))
		}
	}
	for name, value := range raw.Observed {
		// A number or bool must stay one, whatever digits a secret has.
		if !slices.ContainsFunc(r.check.kind.Observed, func(f *args.Field) bool { return f.Name == name && !f.HoldsText() }) {
			value = r.scrubValue(value)
		}
		clean.Observe(name, value)
	}
	for _, output := range raw.Outputs {
		if output.Partial {
			output.Text, output.Tail = output.Text[:r.secrets.Load().SafeEnd(output.Text)], output.Tail[:r.secrets.Load().SafeEnd(output.Tail)]
		}
		if r.check.StoreOutput && slices.ContainsFunc(r.check.kind.Observed, func(f *args.Field) bool { return f.Name == output.Name }) {
			clean.Observe(output.Name, args.StringValue(r.stored(output.Text)))
		}
		if passed || r.Sensitive || r.noExcerpts {
			continue
		}
		if text := r.excerpt(output); text != "" {
			clean.Outputs = append(clean.Outputs, verdict.Output{Name: r.line(output.Name, maxReason), Text: text, Excerpt: output.Excerpt})
		}
	}
	return clean
}

// quotation is how an error, ours or a library's, repeats what a host said.
var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (r *Run) scrubFinding(f verdict.Finding) verdict.Finding {
	if r.Sensitive {
		f.Want, f.Got = "", ""
		f.Reason = quotation.ReplaceAllString(r.secrets.Load().All(f.Reason), `"..."`)
	}
	return verdict.Finding{
		Subject: r.line(f.Subject, maxReason), Outcome: f.Outcome,
		Want: r.line(f.Want, maxValue), Got: r.line(f.Got, maxValue),
		Reason: r.line(f.Reason, maxReason), Hint: r.line(f.Hint, maxReason),
		Label: r.line(f.Label, maxValue), Waiver: r.line(f.Waiver, maxValue),
	}
}

func (r *Run) scrubValue(value args.Value) args.Value {
	value.Text = r.stored(value.Text)
	value.Items = slices.Clone(value.Items)
	for i, item := range value.Items {
		value.Items[i] = r.scrubValue(item)
	}
	value.Fields = maps.Clone(value.Fields)
	for name, field := range value.Fields {
		value.Fields[name] = r.scrubValue(field)
	}
	return value
}

func (r *Run) stored(text string) string {
	text = strings.ToValidUTF8(r.secrets.Load().Slice(text, 0, runeStart(text, MaxStored)), "\uFFFD")
	return text[:runeStart(text, MaxStored)]
}

// head returns the beginning of a text, with its secrets masked.
func (r *Run) head(text string, limit int) string {
	if len(text) <= limit {
		return r.secrets.Load().All(text)
	}
	return r.secrets.Load().Slice(text, 0, runeStart(text, limit)) + "..."
}

func (r *Run) line(text string, limit int) string { return printable(r.head(text, limit)) }

func (r *Run) excerpt(output verdict.Output) string {
	var text string
	switch output.Excerpt {
	case verdict.NoExcerpt:
	case verdict.FirstBytes:
		text = r.head(output.Text, excerptBytes)
	case verdict.LastLines:
		text = r.lastLines(cmp.Or(output.Tail, output.Text))
	}
	lines := strings.Split(strings.TrimRight(text, " \t\r\n"), "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(strings.TrimSuffix(line, "\r"), "\t", "    "))
	}
	return strings.Join(lines, "\n")
}

func (r *Run) lastLines(text string) string {
	from := len(strings.TrimRight(text, "\r\n"))
	for n := 0; n < excerptLines && from >= 0; n++ {
		from = strings.LastIndexByte(text[:from], '\n')
	}
	from = runeStart(text, max(from+1, len(text)-maxLastLines))
	if from == 0 {
		return r.secrets.Load().All(text)
	}
	return "...\n" + r.secrets.Load().Slice(text, from, len(text))
}

// runeStart returns the last place, at or before index, where text can be cut.
func runeStart(text string, index int) int {
	if index >= len(text) {
		return len(text)
	}
	for back := 0; back < utf8.UTFMax-1 && index > 0 && !utf8.RuneStart(text[index]); back++ {
		index--
	}
	return index
}

// printable spells out control characters and stray bytes, so that a host's
// output cannot steer a terminal or spoil a report.
func printable(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		char, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(char) && (char != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			out.WriteString(strings.Trim(strconv.Quote(text[:size]), `"`))
		}
		text = text[size:]
	}
	return out.String()
}

// OneLine returns the beginning of a text on one line. It masks secrets first, since one with white space in it would no longer be found.
func (r *Run) OneLine(text string) string {
	return strings.Join(strings.Fields(r.head(text, 2*maxReason)), " ")
}
