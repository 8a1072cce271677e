package connection

import (
	"errors"
	"regexp"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/args"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport/shell"
)

var accountName = regexp.MustCompile(`^[A-Za-z0-9_#][A-Za-z0-9_.@$-]*$`)

// ReadSudo reads the arguments that say whom commands run as.
func ReadSudo(b *args.Block) shell.Sudo {
	sudo := b.Bool("sudo", "Runs the check as root, or as `sudo_user`, through `sudo /bin/sh`. "+
		"Defaults to `true` if `sudo_user` or `sudo_password` is set, and otherwise to `false`.")
	user := b.Word("sudo_user", "The user whom sudo runs the check as.").Check(func(name string) error {
		if !accountName.MatchString(name) {
			return errors.New("must be a user's name, or # and a user id")
		}
		return nil
	}).Default("root")
	password := b.Password("sudo_password", "The login user's password, for sudo. It is sent only if sudo asks for it.")
	if sudo.Given() && !sudo.Value {
		args.Forbid("with sudo = false", user)
	}
	if !sudo.Or(user.Given() || password.Given()) {
		return shell.Sudo{}
	}
	return shell.Sudo{User: user.Value, Password: password.Value}
}
