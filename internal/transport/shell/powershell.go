package shell

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

var (
	//go:embed supervisor.ps1
	supervisorScript string
	//go:embed runner.ps1
	runnerScript string
)

const (
	powerShellOptions = "-NoLogo -NoProfile -NonInteractive -InputFormat None -OutputFormat Text"
	// readSupervisor runs the first line of its input.
	readSupervisor = `$in=[IO.StreamReader]::new([Console]::OpenStandardInput());` +
		`&([ScriptBlock]::Create([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($in.ReadLine()))))`
	// readRunner first skips a line, since .NET Framework may begin a child's input with a byte order mark. It reads
	// with no buffer, which leaves the rest of the input to the script. Under -EncodedCommand, errors would be CLIXML.
	readRunner = `$validate_reader=[IO.BinaryReader]::new([Console]::OpenStandardInput());while($validate_reader.ReadByte() -ne 10){};` +
		`.([ScriptBlock]::Create($validate_reader.ReadString())) $validate_reader`
)

// PowerShellCommandLine is all that the login shell sees, and all that shows in the host's process
// list. It has no quotes, so it means the same in cmd.exe, PowerShell and sh.
func PowerShellCommandLine(program string) string {
	var utf16 []byte
	for _, ascii := range []byte(readSupervisor) {
		utf16 = append(utf16, ascii, 0)
	}
	return program + " " + powerShellOptions + " -EncodedCommand " + base64.StdEncoding.EncodeToString(utf16)
}

// RunPowerShell is [Run] for a PowerShell script, which takes the place of the command's Argv. It uses
// Windows PowerShell, or else pwsh. The command's Notes hear of the failures that runner.ps1 finds.
func RunPowerShell(ctx context.Context, on transport.Executor, script string, command Command) (int, error) {
	status, err := runPowerShell(ctx, on, "powershell", script, command)
	if _, missing := errors.AsType[noPowerShellError](err); missing && ctx.Err() == nil {
		status, otherErr := runPowerShell(ctx, on, "pwsh", script, command)
		if _, missing := errors.AsType[noPowerShellError](otherErr); !missing {
			return status, otherErr
		}
	}
	return status, err
}

// noPowerShellError says that the login shell named the program as it gave up, so nothing was run.
type noPowerShellError struct{ *verdict.Advice }

func (e noPowerShellError) Unwrap() error { return e.Advice }

func runPowerShell(ctx context.Context, on transport.Executor, program, script string, command Command) (int, error) {
	m := newMarker()
	session, err := on.Start(ctx, PowerShellCommandLine(program))
	if err != nil {
		return 0, err
	}
	r := &run{command: command, script: powerShellInput(ctx, script, command, m), diagnose: func(what, said string) error {
		advice := verdict.Advise(withHostsWords(what, said), "The account must be able to run powershell or pwsh, in full language mode.")
		if strings.Contains(said, program) {
			return noPowerShellError{advice}
		}
		return advice
	}}
	return r.in(ctx, on, decodeRecords(session, m), m)
}

// powerShellInput returns two lines: the supervisor, and the request that it reads.
func powerShellInput(ctx context.Context, script string, command Command, m marker) string {
	seconds := math.MaxInt32
	if deadline, ok := ctx.Deadline(); ok {
		seconds = int(time.Until(deadline).Seconds()) + 5
	}
	encode := base64.StdEncoding.EncodeToString
	childInput := slices.Concat([]byte("\n"), dotNetStrings(runnerScript, string(m), script), []byte(command.Stdin))
	request := []string{string(m), powerShellOptions + ` -Command "` + readRunner + `"`, command.Dir, strconv.Itoa(seconds), encode(childInput)}
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		request = append(request, name, command.Env[name])
	}
	return encode([]byte(supervisorScript)) + "\n" + encode(dotNetStrings(append(request, "")...)) + "\n"
}

// dotNetStrings writes texts as BinaryReader.ReadString reads them.
func dotNetStrings(texts ...string) (data []byte) {
	for _, text := range texts {
		data = append(binary.AppendUvarint(data, uint64(len(text))), text...)
	}
	return data
}

// decodeRecords returns a session with the two outputs that the supervisor's lines hold. Whatever
// else the host writes before the first of them goes to standard error, to explain a failure to start.
func decodeRecords(session transport.Session, m marker) transport.Session {
	stdout, toStdout := io.Pipe()
	stderr, toStderr := io.Pipe()
	var beforeRecords valve
	noise := beforeRecords.guard(toStderr)
	var readers sync.WaitGroup
	readers.Go(func() {
		_, _ = io.Copy(noise, session.Stderr)
		_, _ = io.Copy(io.Discard, session.Stderr)
	})
	readers.Go(func() {
		lines := bufio.NewScanner(session.Stdout)
		for lines.Scan() {
			record, isRecord := bytes.CutPrefix(lines.Bytes(), []byte(m))
			if !isRecord || len(record) == 0 {
				_, _ = io.WriteString(noise, lines.Text()+"\n")
				continue
			}
			beforeRecords.shut()
			data, err := base64.StdEncoding.AppendDecode(nil, record[1:])
			if err != nil {
				_, _ = toStdout.Close(), toStderr.Close()
				return
			}
			if record[0] == '0' {
				_, _ = toStdout.Write(data)
			} else {
				_, _ = toStderr.Write(data)
			}
		}
	})
	go func() {
		readers.Wait()
		_, _ = toStdout.Close(), toStderr.Close()
	}()
	return transport.Session{Stdin: session.Stdin, Stdout: stdout, Stderr: stderr, EndInput: session.EndInput, Close: func() {
		_, _ = stdout.Close(), stderr.Close()
		session.Close()
	}}
}
