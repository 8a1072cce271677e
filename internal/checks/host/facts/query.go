// Package facts asks a Linux host about its files, packages, services and the
// like, all in one execution of its shell. It judges nothing.
//
// Each method of a [Query] adds a question and returns a [Fact], which picks its
// answer out of the [Answers] of any host. Questions on one topic are put in
// batches, so that a program is started once for hundreds of them.
//
// A fact that could not be found out is an error. Nothing is reported as absent
// unless the host said so.
package facts

import (
	"errors"
	"strings"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

// Query is a set of questions. The zero value has none. Once the last is added,
// it may be put to many hosts at once.
type Query struct {
	batches []*batch
	filling map[series]*batch
	places  map[question]place
}

// Fact returns the answer to one question.
type Fact[T any] func(*Answers) (T, error)

// topic is a kind of fact, and how to find it out.
type topic[T any] struct {
	source
	// read returns an answer for each key, in order. Its error is that of all.
	read func(reply) ([]answer[T], error)
}

// source is the shell's side of a topic.
type source struct {
	// function is called once for each batch, and closes each record with "end".
	// Its standard error is its standard output.
	function string
	code     string
	// arguments returns the function's arguments. By default they are the group,
	// if there is one, and the keys.
	arguments func(group string, keys []string) []string
}

type answer[T any] struct {
	value T
	err   error
}

// series is the questions that may share a batch.
type series struct {
	*source
	group string
}

type question struct {
	series
	key string
}

type batch struct {
	series
	number int
	keys   []string
	size   int
}

type place struct {
	batch *batch
	index int
}

const (
	// maxBatchSize keeps a program's arguments below the least that Linux allows.
	maxBatchSize = 96 << 10
	// keyOverhead is room for a pointer, a disguise and a home directory.
	keyOverhead = 120
)

// ask adds a question, unless it has been asked.
func (t *topic[T]) ask(q *Query, group, key string) Fact[T] {
	at := q.place(question{series{&t.source, group}, key})
	return func(a *Answers) (T, error) {
		answers, done := a.read[at.batch.number].([]answer[T])
		if !done {
			answers = t.answer(a.reply(at.batch))
			a.read[at.batch.number] = answers
		}
		if isBelowHome(key) && !strings.HasPrefix(a.home, "/") {
			var unknown T
			return unknown, errNoHome
		}
		return answers[at.index].value, answers[at.index].err
	}
}

func (t *topic[T]) answer(r reply) []answer[T] {
	answers, err := t.read(r)
	if err == nil && len(answers) != len(r.keys) {
		err = errGarbled
	}
	if err != nil {
		return each(r.keys, func(string) (unknown T, _ error) { return unknown, err })
	}
	return answers
}

func (q *Query) place(asked question) place {
	if at, found := q.places[asked]; found {
		return at
	}
	if q.places == nil {
		q.places, q.filling = map[question]place{}, map[series]*batch{}
	}
	// Programs print a line for each key, so one with a line end must be alone.
	alone := strings.Contains(asked.key, "\n")
	size := len(asked.key) + keyOverhead
	b := q.filling[asked.series]
	if b == nil || alone || b.size+size > maxBatchSize {
		b = &batch{series: asked.series, number: len(q.batches)}
		q.batches = append(q.batches, b)
		if !alone {
			q.filling[asked.series] = b
		}
	}
	q.places[asked] = place{b, len(b.keys)}
	b.keys, b.size = append(b.keys, asked.key), b.size+size
	return q.places[asked]
}

// call returns the shell code that answers the batch.
func (b *batch) call() string {
	arguments := b.keys
	if b.arguments != nil {
		arguments = b.arguments(b.group, b.keys)
	} else if b.group != "" {
		arguments = append([]string{b.group}, b.keys...)
	}
	words := []string{b.function}
	for _, argument := range arguments {
		words = append(words, shell.QuotePath(argument))
	}
	return strings.Join(words, " ")
}

var errNoHome = errors.New("HOME is not set, so ~ has no meaning")

func isBelowHome(path string) bool { return path == "~" || strings.HasPrefix(path, "~/") }

// each answers every key.
func each[T any](keys []string, find func(key string) (T, error)) []answer[T] {
	answers := make([]answer[T], len(keys))
	for i, key := range keys {
		answers[i].value, answers[i].err = find(key)
	}
	return answers
}

// derive returns a fact that is worked out from another.
func derive[T, U any](fact Fact[T], convert func(T) (U, error)) Fact[U] {
	return func(a *Answers) (unknown U, _ error) {
		value, err := fact(a)
		if err != nil {
			return unknown, err
		}
		return convert(value)
	}
}

// only is the answer of a topic that has one question, whose key is "".
func only[T any](value T) []answer[T] { return []answer[T]{{value: value}} }
