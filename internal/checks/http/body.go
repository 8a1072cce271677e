package http

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/match"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// A body that nothing examines is still read, since a page that breaks off is no pass,
// but only until it has shown itself to be a large file or a stream.
const (
	maxUnexamined = 1 << 20
	streamAfter   = time.Second
)

var (
	streamTypes = []string{"text/event-stream", "multipart/x-mixed-replace", "application/stream+json"}
	bodiless    = []int{http.StatusSwitchingProtocols, http.StatusNoContent, http.StatusNotModified}
)

// body is the text of a response, as UTF-8.
type body struct {
	text    string
	stopped bool   // The rest was not needed.
	doubt   error  // If set, why it may have been cut off.
	asUTF8  string // What was sent, if that is valid UTF-8 though it declares something else.
}

func readBody(response *http.Response, want expectation, w *wire) (body, error) {
	if response.ContentLength == 0 || response.Request.Method == http.MethodHead || slices.Contains(bodiless, response.StatusCode) {
		return body{}, nil
	}
	contentType := strings.ToLower(strings.Join(response.Header.Values("Content-Type"), "; "))
	mediaType, _, _ := strings.Cut(contentType, ";")
	mediaType = strings.TrimSpace(mediaType)
	isStream := slices.Contains(streamTypes, mediaType)
	if isStream && !want.needsText() {
		return body{stopped: true}, nil
	}
	source, packed, err := unpack(response, want.needsText())
	if err != nil {
		return body{}, err
	}
	var read body
	if want.needsText() {
		read, err = readExamined(source, func(text string) bool { return isStream && !want.captured && want.body.SatisfiedForGood(text) })
	} else {
		read, err = readUnexamined(source, want.timed, response.ContentLength < 0)
	}
	if err != nil {
		return body{}, err
	}

	if decoded, err := decode(read.text, contentType); err == nil {
		read.text, read.asUTF8 = decoded, misdeclared(read.text, decoded)
	} else if want.needsText() {
		return body{}, err
	}
	endsWithConnection := response.ProtoMajor == 1 && response.ContentLength < 0 && len(response.TransferEncoding) == 0
	isJSON := strings.HasSuffix(mediaType, "json") && !strings.Contains(mediaType, "ndjson") && !isStream || want.body.ExpectsJSON()
	if endsWithConnection && !read.stopped && !packed && !w.endedInOrder() && (!isJSON || !match.WholeJSON(read.text)) {
		read.doubt = verdict.Advise("the body has no length, and may have been cut off on the way",
			"Through SSH, a port-forward or a proxy, a reset connection looks like the end of the body. "+
				"Have the server send Content-Length or chunks, or check only with contains.")
	}
	return read, nil
}

// unpack reports whether the body is gzip, whose trailer shows its end.
func unpack(response *http.Response, examined bool) (_ io.Reader, packed bool, err error) {
	switch encoding := strings.ToLower(strings.Join(response.Header.Values("Content-Encoding"), ", ")); {
	case encoding == "gzip" || encoding == "x-gzip":
		unpacked, err := gzip.NewReader(response.Body)
		if err != nil {
			return nil, false, fmt.Errorf("not the gzip that it claims to be: %w", err)
		}
		return unpacked, true, nil
	case encoding != "" && encoding != "identity" && examined:
		return nil, false, verdict.Advise("compressed with something other than gzip", "Leave Accept-Encoding out of headers.")
	}
	return response.Body, false, nil
}

// readExamined reads to the end, unless a beginning is enough.
func readExamined(source io.Reader, enough func(string) bool) (body, error) {
	var text strings.Builder
	stopped, err := readUntil(source, func(piece []byte) bool {
		text.Write(piece)
		return text.Len() > match.MaxText || text.Len() <= maxUnexamined && enough(text.String())
	})
	if text.Len() > match.MaxText {
		return body{}, &verdict.Advice{Err: match.ErrTooLong, Hint: "For a large file, leave out the body block, or send a Range header."}
	}
	return body{text: text.String(), stopped: stopped}, err
}

// readUnexamined keeps enough to store and to quote.
func readUnexamined(source io.Reader, toTheEnd, mayBeStream bool) (body, error) {
	var text strings.Builder
	size, began := 0, time.Now()
	stopped, err := readUntil(source, func(piece []byte) bool {
		size += len(piece)
		text.Write(piece[:min(len(piece), 2*engine.MaxStored-text.Len())])
		return !toTheEnd && (size > maxUnexamined || mayBeStream && time.Since(began) > streamAfter)
	})
	return body{text: text.String(), stopped: stopped}, err
}

// readUntil passes on each piece until stop returns true, and reports whether that was before the end.
func readUntil(source io.Reader, stop func(piece []byte) bool) (stopped bool, err error) {
	for buffer := make([]byte, 32<<10); !stopped && err == nil; {
		var n int
		n, err = source.Read(buffer)
		stopped = n > 0 && stop(buffer[:n])
	}
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return stopped, err
}
