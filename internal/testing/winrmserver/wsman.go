package winrmserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/xml"
	"fmt"
	"net/http"
	"os/exec"
	"path"
	"strings"
	"time"
)

const (
	shellNamespace = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"

	maxEnvelope    = 150 << 10 // MaxEnvelopeSizekb
	minEnvelope    = 8192
	maxTimeout     = time.Minute // MaxTimeoutms
	maxCommandLine = 8191        // Of cmd.exe.
)

type request struct {
	Action      string   `xml:"Header>Action"`
	MessageID   string   `xml:"Header>MessageID"`
	ResourceURI string   `xml:"Header>ResourceURI"`
	MaxEnvelope int      `xml:"Header>MaxEnvelopeSize"`
	Timeout     string   `xml:"Header>OperationTimeout"`
	ShellID     string   `xml:"Header>SelectorSet>Selector"`
	Command     string   `xml:"Body>CommandLine>Command"`
	Arguments   []string `xml:"Body>CommandLine>Arguments"`
	Input       struct {
		End    bool   `xml:"End,attr"`
		Base64 string `xml:",chardata"`
	} `xml:"Body>Send>Stream"`
}

// Fault returns the body of a SOAP fault.
func Fault(subcode, reason string) string {
	return fmt.Sprintf(`<s:Fault><s:Code><s:Value>s:Receiver</s:Value><s:Subcode><s:Value>w:%s</s:Value></s:Subcode></s:Code>`+
		`<s:Reason><s:Text xml:lang="en-US">%s</s:Text></s:Reason></s:Fault>`, subcode, reason)
}

func (s *Server) answer(ctx context.Context, body []byte) (status int, envelope string) {
	var r request
	if xml.Unmarshal(body, &r) != nil {
		return http.StatusBadRequest, ""
	}
	r.MaxEnvelope = min(cmp.Or(r.MaxEnvelope, maxEnvelope), maxEnvelope)
	var content string
	switch {
	case len(body) > maxEnvelope || r.MaxEnvelope < minEnvelope:
		content = Fault("EncodingLimit", "The request is outside the limits of an envelope.")
	case r.ResourceURI != shellNamespace+"/cmd":
		content = Fault("DestinationUnreachable", "The resource URI is not known.")
	default:
		content = s.act(ctx, r)
	}
	if s.options.Tamper != nil {
		content = s.options.Tamper(path.Base(r.Action), content)
	}
	status, action := http.StatusOK, r.Action+"Response"
	if strings.HasPrefix(content, "<s:Fault>") {
		status, action = http.StatusInternalServerError, "http://schemas.dmtf.org/wbem/wsman/1/wsman/fault"
	}
	return status, fmt.Sprintf(`<s:Envelope xml:lang="en-US" xmlns:s="http://www.w3.org/2003/05/soap-envelope" `+
		`xmlns:a="http://schemas.xmlsoap.org/ws/2004/08/addressing" xmlns:x="http://schemas.xmlsoap.org/ws/2004/09/transfer" `+
		`xmlns:w="http://schemas.dmtf.org/wbem/wsman/1/wsman.xsd" xmlns:rsp="%s">`+
		`<s:Header><a:Action>%s</a:Action><a:RelatesTo>%s</a:RelatesTo></s:Header><s:Body>%s</s:Body></s:Envelope>`,
		shellNamespace, action, r.MessageID, content)
}

func (s *Server) act(ctx context.Context, r request) string {
	s.mu.Lock()
	shell := s.shells[r.ShellID]
	s.mu.Unlock()
	switch action := path.Base(r.Action); {
	case action == "Create":
		return s.create()
	case shell == nil:
		return Fault("InvalidSelectors", "The shell was not found on the server.")
	case action == "Delete":
		shell.terminate()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.shells, r.ShellID)
		return ""
	case action == "Command":
		return s.start(shell, strings.Join(append([]string{r.Command}, r.Arguments...), " "))
	case action == "Signal":
		shell.terminate()
		return "<rsp:SignalResponse/>"
	case action == "Send":
		data, err := base64.StdEncoding.DecodeString(r.Input.Base64)
		if err != nil || shell.send(data, r.Input.End) != nil {
			return Fault("InternalError", "The pipe is being closed.")
		}
		return "<rsp:SendResponse/>"
	case action == "Receive":
		return s.receive(ctx, shell, r)
	}
	return Fault("ActionNotSupported", "The action is not known.")
}

func (s *Server) create() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := rand.Text()
	s.shells[id] = &shell{}
	return fmt.Sprintf(`<x:ResourceCreated><a:ReferenceParameters><w:SelectorSet><w:Selector Name="ShellId">%[1]s</w:Selector></w:SelectorSet>`+
		`</a:ReferenceParameters></x:ResourceCreated><rsp:Shell><rsp:ShellId>%[1]s</rsp:ShellId></rsp:Shell>`, id)
}

func (s *Server) start(shell *shell, line string) string {
	s.mu.Lock()
	s.lines = append(s.lines, line)
	s.mu.Unlock()
	cmd := exec.Command("/bin/sh", "-c", line)
	if s.options.Command != nil {
		cmd = s.options.Command(line)
	}
	if len(line) > maxCommandLine || shell.start(cmd) != nil {
		return Fault("InternalError", "The command could not be started.")
	}
	return "<rsp:CommandResponse><rsp:CommandId>" + commandID + "</rsp:CommandId></rsp:CommandResponse>"
}

const commandID = "0B5E9F0A-6C1D-4E7B-9A55-3D2C1B0A9F8E"

func (s *Server) receive(ctx context.Context, shell *shell, r request) string {
	wait, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(r.Timeout, "PT")))
	if err != nil {
		wait = maxTimeout
	}
	deadline := time.Now().Add(min(wait, cmp.Or(s.options.MaxWait, maxTimeout)))
	for ; time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		// Two streams, in base64, must fit in the envelope.
		stdout, stderr, exitCode := shell.take((r.MaxEnvelope - 2048) * 3 / 8)
		if len(stdout)+len(stderr) == 0 && exitCode == nil {
			continue
		}
		var content strings.Builder
		for name, data := range map[string][]byte{"stdout": stdout, "stderr": stderr} {
			fmt.Fprintf(&content, `<rsp:Stream Name="%s" CommandId="%s">%s</rsp:Stream>`, name, commandID, base64.StdEncoding.EncodeToString(data))
		}
		state := `Running">`
		if exitCode != nil {
			state = fmt.Sprintf(`Done"><rsp:ExitCode>%d</rsp:ExitCode>`, *exitCode)
		}
		return fmt.Sprintf(`<rsp:ReceiveResponse>%s<rsp:CommandState CommandId="%s" `+
			`State="%s/CommandState/%s</rsp:CommandState></rsp:ReceiveResponse>`,
			&content, commandID, shellNamespace, state)
	}
	s.Timeouts.Add(1)
	return Fault("TimedOut", "The WS-Management service cannot complete the operation within the time specified in OperationTimeout.")
}
