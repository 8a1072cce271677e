package winrm

import (
	"cmp"
	"encoding/xml"
	"errors"
	"strings"

	"github.com/gofrs/uuid"
	"github.com/masterzen/winrm"
	"github.com/masterzen/winrm/soap"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

const shellNamespace = "http://schemas.microsoft.com/wbem/wsman/1/windows/shell"

func parameters() *winrm.Parameters {
	return winrm.NewParameters(operationTimeout, "en-US", maxEnvelope)
}

// commandRequest differs from the library's in asking for a pipe as standard input. That one asks for a
// console, which edits what it is sent.
func commandRequest(url, shellID, commandLine string) *soap.SoapMessage {
	message := soap.NewMessage()
	message.Header().To(url).ReplyTo("http://schemas.xmlsoap.org/ws/2004/08/addressing/role/anonymous").
		MaxEnvelopeSize(maxEnvelope).Id("uuid:" + uuid.Must(uuid.NewV4()).String()).Locale("en-US").Timeout(operationTimeout).
		Action(shellNamespace + "/Command").ResourceURI(shellNamespace + "/cmd").ShellId(shellID).
		AddOption(soap.NewHeaderOption("WINRS_CONSOLEMODE_STDIN", "FALSE")).
		AddOption(soap.NewHeaderOption("WINRS_SKIP_CMD_SHELL", "FALSE")).Build()
	var text strings.Builder
	_ = xml.EscapeText(&text, []byte(commandLine))
	message.CreateElement(message.CreateBodyElement("CommandLine", soap.DOM_NS_WIN_SHELL), "Command", soap.DOM_NS_WIN_SHELL).
		SetContent(text.String())
	return message
}

// answer is any of the server's. The library's readers pass over faults and damaged output.
type answer struct {
	XMLName   xml.Name `xml:"Envelope"`
	ShellID   string   `xml:"Body>Shell>ShellId"`
	Selector  string   `xml:"Body>ResourceCreated>ReferenceParameters>SelectorSet>Selector"`
	CommandID string   `xml:"Body>CommandResponse>CommandId"`
	Streams   []struct {
		Name   string `xml:"Name,attr"`
		Base64 string `xml:",chardata"`
	} `xml:"Body>ReceiveResponse>Stream"`
	State struct {
		URI string `xml:"State,attr"`
	} `xml:"Body>ReceiveResponse>CommandState"`
	Fault *struct {
		Subcode string `xml:"Code>Subcode>Value"`
		Reason  string `xml:"Reason>Text"`
		Message string `xml:"Detail>WSManFault>Message"`
	} `xml:"Body>Fault"`
}

// errTimedOut answers a request that the server could not fulfil within the operation's timeout.
var errTimedOut = errors.New("WinRM's operation timed out")

func parseAnswer(body string) (a answer, err error) {
	if xml.Unmarshal([]byte(body), &a) != nil {
		return a, errors.New("WinRM's answer is not a SOAP envelope")
	}
	if a.Fault == nil {
		return a, nil
	}
	said := errors.New("WinRM said " + verdict.Quote(strings.Join(strings.Fields(cmp.Or(a.Fault.Reason, a.Fault.Message, a.Fault.Subcode)), " ")))
	switch _, code, _ := strings.Cut(a.Fault.Subcode, ":"); code {
	case "TimedOut":
		return a, errTimedOut
	case "AccessDenied":
		return a, &verdict.Advice{Err: said, Denied: true, Hint: "The account must be an administrator, or be allowed to open remote shells."}
	}
	return a, said
}
