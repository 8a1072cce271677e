package lab

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// DatabaseOptions describes a database server.
type DatabaseOptions struct {
	Password    string       // of the user "app"; there is a default
	Certificate *Certificate // nil for a server with no TLS
	Clients     *Authority   // if set, "app" must also show a certificate from it, for the name "app"
	Args        []string     // more arguments for the server
}

// Database is a running database server. Its user "app" may read and write; the SQL servers have a database of that
// name. It listens at the machine's IP: without TLS on Port, and with it, if it has a certificate, on TLSPort. Only
// for Redis do they differ.
type Database struct {
	*Daemon
	Engine, Host  string
	Port, TLSPort int
	Password      string

	client func(statements string) *exec.Cmd
}

// Admin runs statements as the administrator, through the server's own client, and returns what that prints.
func (d *Database) Admin(statements string) string {
	d.t.Helper()
	return strings.TrimSpace(output(d.t, d.client(statements)))
}

// Arguments returns the lines of HCL with which validate_database logs in as "app" without TLS.
func (d *Database) Arguments() string {
	return fmt.Sprintf("engine = %q\nhost = %q\nport = %d\nusername = \"app\"\npassword = %q\nplaintext = true\n", d.Engine, d.Host, d.Port,
		d.Password)
}

func (m *Machine) newDatabase(engine string, usualPort int, options DatabaseOptions) (d *Database, dir string) {
	m.t.Helper()
	d = &Database{Engine: engine, Host: m.IP.String(), Port: usualPort, Password: cmp.Or(options.Password, "app-s3cret")}
	if m.namespace == "" {
		d.Port = m.FreePort()
	}
	d.TLSPort = d.Port
	return d, Dir(m.t)
}

// StartPostgres starts PostgreSQL, which asks for passwords by SCRAM.
func (m *Machine) StartPostgres(options DatabaseOptions) *Database {
	m.t.Helper()
	NeedIsolation(m.t)
	d, dir := m.newDatabase("postgres", 5432, options)
	program := func(name string) string {
		// Debian keeps them off PATH.
		if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(found) > 0 {
			return found[len(found)-1]
		}
		return Need(m.t, name)
	}
	asNobody := func(name string, args ...string) []string {
		return append([]string{"--reuid=nobody", "--regid=nogroup", "--clear-groups", "env", "-C", dir, program(name)}, args...)
	}
	rule := "host all all all scram-sha-256"
	args := []string{"-D", "data", "-h", d.Host, "-p", strconv.Itoa(d.Port), "-k", dir, "-F", "--shared_buffers=8MB", "--hba_file=" + dir + "/hba"}
	if options.Certificate != nil {
		writeFile(m.t, dir+"/key", options.Certificate.KeyPEM, 0o600)
		args = append(args, "--ssl=on", "--ssl_cert_file="+options.Certificate.ChainFile, "--ssl_key_file="+dir+"/key")
	}
	if options.Clients != nil {
		rule, args = "hostssl all all all scram-sha-256 clientcert=verify-full", append(args, "--ssl_ca_file="+options.Clients.File)
	}
	writeFile(m.t, dir+"/hba", "local all all trust\n"+rule+"\n", 0o644)
	m.Run("chown", "-R", "nobody", dir)
	m.Run("setpriv", asNobody("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=postgres", "data")...)
	// It answers from here on, but may still be recovering.
	d.Daemon = m.Start("listening on Unix socket", "setpriv", asNobody("postgres", append(args, options.Args...)...)...)
	d.WaitForLog("ready to accept connections")

	database := "postgres"
	d.client = func(statements string) *exec.Cmd {
		cmd := m.Command(program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", dir, "-p", strconv.Itoa(d.Port), database, "postgres")
		cmd.Stdin = strings.NewReader(statements)
		return cmd
	}
	d.Admin(fmt.Sprintf("CREATE USER app PASSWORD $quote$%s$quote$; CREATE DATABASE app OWNER app;", d.Password))
	database = "app"
	return d
}

// StartMariaDB starts MariaDB.
func (m *Machine) StartMariaDB(options DatabaseOptions) *Database {
	m.t.Helper()
	NeedIsolation(m.t)
	d, dir := m.newDatabase("mysql", 3306, options)
	common := []string{
		"--no-defaults", "--user=root", "--datadir=" + dir + "/data", "--tmpdir=" + dir, "--skip-name-resolve",
		"--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--innodb-use-native-aio=0",
	}
	m.Run("mariadb-install-db", append(common, "--skip-test-db", "--auth-root-authentication-method=normal")...)
	args := append(slices.Clone(common), "--socket="+dir+"/socket", "--bind-address="+d.Host, "--port="+strconv.Itoa(d.Port),
		"--character-set-server=utf8mb4")
	requirement := "NONE"
	if options.Certificate != nil {
		args = append(args, "--ssl-cert="+options.Certificate.ChainFile, "--ssl-key="+options.Certificate.KeyFile)
	} else {
		args = append(args, "--skip-ssl")
	}
	if options.Clients != nil {
		requirement, args = "X509", append(args, "--ssl-ca="+options.Clients.File)
	}
	d.Daemon = m.Start("ready for connections", "mariadbd", append(args, options.Args...)...)

	database := "mysql"
	d.client = func(statements string) *exec.Cmd {
		return m.Command("mariadb", "--no-defaults", "--socket="+dir+"/socket", "--user=root", "--skip-column-names",
			"--default-character-set=utf8mb4", "--execute", statements, database)
	}
	d.Admin(fmt.Sprintf("CREATE DATABASE app; CREATE USER app IDENTIFIED BY %q REQUIRE %s; GRANT ALL ON app.* TO app", d.Password, requirement))
	database = "app"
	return d
}

// StartMySQL starts Oracle's MySQL, which must be installed as mysqld-oracle, since MariaDB takes the name mysqld.
// It has an empty table app.t, and a second user, "sha256", with the plugin sha256_password. It has no Admin.
func (m *Machine) StartMySQL(options DatabaseOptions) *Database {
	m.t.Helper()
	NeedIsolation(m.t)
	const program = "mysqld-oracle"
	d, dir := m.newDatabase("mysql", 3306, options)
	writeFile(m.t, dir+"/init.sql", fmt.Sprintf("CREATE DATABASE app;\nCREATE TABLE app.t (a int);\nCREATE USER app IDENTIFIED BY %[1]q;\n"+
		"GRANT ALL ON app.* TO app;\nCREATE USER sha256 IDENTIFIED WITH sha256_password BY %[1]q;\n", d.Password), 0o644)
	args := []string{
		"--no-defaults", "--user=root", "--datadir=" + dir + "/data", "--skip-log-bin", "--performance-schema=OFF",
		"--innodb-buffer-pool-size=16M", "--innodb-redo-log-capacity=8M", "--innodb-use-native-aio=0", "--innodb-flush-method=nosync",
	}
	m.Run(program, append(args, "--initialize-insecure", "--init-file="+dir+"/init.sql")...)
	args = append(args, "--socket="+dir+"/socket", "--mysqlx=OFF", "--bind-address="+d.Host, "--port="+strconv.Itoa(d.Port))
	if options.Certificate != nil {
		args = append(args, "--ssl-cert="+options.Certificate.ChainFile, "--ssl-key="+options.Certificate.KeyFile)
	}
	d.Daemon = m.Start("ready for connections", program, append(args, options.Args...)...)
	return d
}

// StartRedis starts Redis. Its default user has the same password as "app".
func (m *Machine) StartRedis(options DatabaseOptions) *Database {
	m.t.Helper()
	d, dir := m.newDatabase("redis", 6379, options)
	args := []string{
		"--bind", d.Host, "--port", strconv.Itoa(d.Port), "--unixsocket", dir + "/socket", "--dir", dir, "--save", "",
		"--requirepass", d.Password, "--user", "app", "on", ">" + d.Password, "~*", "+@all",
	}
	if options.Certificate != nil {
		d.TLSPort = m.FreePort()
		args = append(args, "--tls-port", strconv.Itoa(d.TLSPort), "--tls-cert-file", options.Certificate.ChainFile, "--tls-key-file",
			options.Certificate.KeyFile)
	}
	if options.Clients != nil {
		args = append(args, "--tls-ca-cert-file", options.Clients.File)
	} else {
		args = append(args, "--tls-auth-clients", "no")
	}
	// It answers from here on, but may still be loading its data.
	d.Daemon = m.Start("Server initialized", "redis-server", append(args, options.Args...)...)
	d.WaitForLog("Ready to accept connections")
	d.client = func(statements string) *exec.Cmd {
		cmd := m.Command("redis-cli", "-s", dir+"/socket")
		cmd.Env, cmd.Stdin = append(os.Environ(), "REDISCLI_AUTH="+d.Password), strings.NewReader(statements+"\n")
		return cmd
	}
	return d
}

// StartPgBouncer starts PgBouncer on the machine, in front of a PostgreSQL server, in a pool mode such as "statement".
// The user "app" may also use its console.
func (m *Machine) StartPgBouncer(server *Database, mode string) *Database {
	m.t.Helper()
	NeedIsolation(m.t)
	d, dir := m.newDatabase("postgres", m.FreePort(), DatabaseOptions{Password: server.Password})
	writeFile(m.t, dir+"/users", fmt.Sprintf("\"app\" \"%s\"\n", strings.ReplaceAll(d.Password, `"`, `""`)), 0o644)
	writeFile(m.t, dir+"/ini", fmt.Sprintf("[databases]\napp = host=%s port=%d\n[pgbouncer]\nlisten_addr = %s\nlisten_port = %d\n"+
		"unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = %s/users\nstats_users = app\npool_mode = %s\n",
		server.Host, server.Port, d.Host, d.Port, dir, mode), 0o644)
	d.Daemon, d.client = m.Start("process up", "pgbouncer", "--user=nobody", dir+"/ini"), server.client
	return d
}
