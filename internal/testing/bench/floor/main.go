// Command floor is the least that a check through a bastion must do: it logs in
// as root and runs the script on its standard input on every host at once.
//
//	floor BASTION_KEY BASTION HOST_KEY HOST...
package main

import (
	"bytes"
	"io"
	"log"
	"net"
	"os"
	"sync"

	"golang.org/x/crypto/ssh"
)

func main() {
	script := must(io.ReadAll(os.Stdin))
	bastion := must(ssh.Dial("tcp", net.JoinHostPort(os.Args[2], "22"), login(os.Args[1])))
	config := login(os.Args[3])
	var hosts sync.WaitGroup
	for _, host := range os.Args[4:] {
		hosts.Go(func() {
			address := net.JoinHostPort(host, "22")
			conn, channels, requests, err := ssh.NewClientConn(must(bastion.Dial("tcp", address)), address, config)
			session := must(ssh.NewClient(must(conn, err), channels, requests).NewSession())
			session.Stdin = bytes.NewReader(script)
			must(session.Output("exec sh -es"))
		})
	}
	hosts.Wait()
}

func login(keyFile string) *ssh.ClientConfig {
	key := must(ssh.ParsePrivateKey(must(os.ReadFile(keyFile))))
	return &ssh.ClientConfig{User: "root", Auth: []ssh.AuthMethod{ssh.PublicKeys(key)}, HostKeyCallback: ssh.InsecureIgnoreHostKey()}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
