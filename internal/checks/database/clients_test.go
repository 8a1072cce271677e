package database_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/database"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// agree runs queries of one value through the engine's own client and through a check, which must both fail or give the same.
func agree(t *testing.T, server *lab.Database, name string, queries ...string) {
	t.Helper()
	here, port := lab.Workstation(t), fmt.Sprint(server.Port)
	for _, query := range queries {
		var client *exec.Cmd
		switch server.Engine {
		case "postgres":
			client = here.Command("psql", "-XAtw", "-h", server.Host, "-p", port, "-c", query, name, "app")
		case "mysql":
			client = here.Command("mariadb", "--no-defaults", "-Nr", "--default-character-set=utf8mb4", "-h", server.Host, "-P", port, "-uapp",
				"-e", query, name)
		default:
			client = here.Command("redis-cli", append([]string{"-e", "-h", server.Host, "-p", port, "--user", "app"}, strings.Fields(query)...)...)
		}
		client.Env = append(client.Environ(), "PGCLIENTENCODING=UTF8")
		for _, variable := range []string{"PGPASSWORD", "MYSQL_PWD", "REDISCLI_AUTH"} {
			client.Env = append(client.Env, variable+"="+server.Password)
		}
		printed, err := client.Output()
		outcome := checktest.Once(t, "database",
			fmt.Sprintf("%sdatabase = %q\nquery = %q\nstore_output = true%s", server.Arguments(), name, query, checktest.Unhurried))
		if err != nil {
			outcome.Fails("query want a result")
			continue
		}
		var rows []map[string]json.RawMessage
		if err := json.Unmarshal([]byte(outcome.Holds().Observed("result")), &rows); err != nil || len(rows) != 1 || len(rows[0]) != 1 {
			t.Errorf("%s: got %s, and the client %q", query, outcome.Observed("result"), printed)
			continue
		}
		for _, value := range rows[0] {
			if got := strings.Trim(string(value), `"`); got != strings.TrimSpace(string(printed)) {
				t.Errorf("%s: got %s, and the client %q", query, got, printed)
			}
		}
	}
}

const postgresRole = `CREATE FUNCTION mode() RETURNS text AS
	$$ BEGIN RETURN current_setting('transaction' || '_read_only'); END $$ LANGUAGE plpgsql;`

var (
	postgresQueries = []string{
		"SHOW transaction_read_only", "/* Is it a replica? */ show transaction_read_only;", `SHOW "transaction_read_only"`, "SELECT mode()",
		"SHOW statement_timeout", "SELECT setting FROM pg_settings WHERE name = 'statement_timeout'", "SHOW default_transaction_read_only",
		"SELECT pg_is_in_recovery()::text", "SELECT 'Bücher'", "SELECT 1.50", "SELECT * FROM missing", "SELECT 1 1", "SHOW nothing",
	}
	mariaDBQueries = []string{
		"SELECT @@tx_read_only", "SELECT @@read_only", "SELECT @@in_transaction", "SELECT @@transaction_read_only", "SELECT @@autocommit",
		"SELECT CAST(@@max_statement_time AS SIGNED)",
		"SELECT variable_value FROM information_schema.session_variables WHERE variable_name LIKE 'max_state%'",
		"SELECT 'Bücher'", "SELECT 1.50", "SELECT * FROM missing", "SELECT 1 1",
	}
	redisQueries = []string{"PING", "ECHO Bücher", "DBSIZE", "TTL none", "ACL WHOAMI", "TYPE none", "GET", "CLUSTER INFO"}
)

func testPgBouncer(t *testing.T, bouncer *lab.Database) {
	t.Helper()
	agree(t, bouncer, "app", postgresQueries...)
	agree(t, bouncer, "pgbouncer", "SHOW VERSION", "SHOW NOTHING")
	ask := func(config string) checktest.Outcome {
		return checktest.Once(t, "database", bouncer.Arguments()+config)
	}
	ask("").Holds()
	ask(`query = "SELECT * FROM missing"`).Fails("query want a result").Withholds("transaction blocks")
	ask(`database = "pgbouncer"`).Holds()
	ask("database = \"pgbouncer\"\nquery = \"SHOW POOLS\"\nresult {\njson {\npath = \"$[?@.database == 'app'].cl_waiting\"\nmax = 0\n}\n}").Holds()
	if !checktest.Once(t, "database", strings.Replace(bouncer.Arguments(), "password = \"", "password = \"x", 1)).Fails().Hosts[0].Latest.Denied {
		t.Error("PgBouncer's refusal of a password was not recognised")
	}
}

func TestDebian13AgreesWithTheClients(t *testing.T) {
	t.Parallel()
	debian := lab.Workstation(t).Boot(lab.Debian13)
	debian.WriteFile("/etc/pgbouncer/userlist.txt", `"app" "s3cret"`+"\n", 0o644)
	debian.WriteFile("/etc/pgbouncer/pgbouncer.ini", "[databases]\napp = host=127.0.0.1\n[pgbouncer]\nlisten_addr = *\n"+
		"auth_type = scram-sha-256\nauth_file = /etc/pgbouncer/userlist.txt\nstats_users = app\npool_mode = statement\n", 0o644)
	debian.WriteFile("/etc/mysql/mariadb.conf.d/99.cnf", "[mysqld]\nbind-address = *\ninnodb-use-native-aio = 0\n", 0o644)
	debian.WriteFile("/root/setup.sql", "CREATE USER app PASSWORD 's3cret'; CREATE DATABASE app OWNER app;\n\\c app\n"+postgresRole, 0o644)
	debian.Shell(`
		cd /etc/postgresql/*/main
		echo "listen_addresses = '*'" >>postgresql.conf
		echo "host all all all scram-sha-256" >>pg_hba.conf
		printf 'bind *\nprotected-mode no\nuser app on >s3cret ~* +@all\n' >>/etc/redis/redis.conf
		systemctl start postgresql pgbouncer mariadb redis-server
		runuser -u postgres -- psql -v ON_ERROR_STOP=1 </root/setup.sql
		mariadb -e "CREATE DATABASE app; GRANT ALL ON app.* TO app IDENTIFIED BY 's3cret'"`)
	server := func(engine string, port int) *lab.Database {
		return &lab.Database{Engine: engine, Host: debian.IP.String(), Port: port, Password: "s3cret"}
	}
	agree(t, server("postgres", 5432), "app", postgresQueries...)
	testPgBouncer(t, server("postgres", 6432))
	agree(t, server("mysql", 3306), "app", mariaDBQueries...)
	agree(t, server("redis", 6379), "0", redisQueries...)
	// Both make themselves a certificate.
	checktest.Once(t, "database", server("postgres", 5432).Arguments()+"tls { insecure = true }").Holds()
	checktest.Once(t, "database", server("mysql", 3306).Arguments()+"tls { insecure = true }").Holds()
}

func TestMySQLLogins(t *testing.T) {
	t.Parallel()
	root := lab.NewAuthority(t, "Root")
	certificate := root.Issue("127.0.0.1")
	server := lab.Workstation(t).StartMySQL(lab.DatabaseOptions{Certificate: &certificate})
	ask := func(user, password, config string) checktest.Outcome {
		t.Helper()
		return checktest.Once(t, "database", fmt.Sprintf("engine = \"mysql\"\nhost = %q\nport = %d\nusername = %q\npassword = %q\n%s%s",
			server.Host, server.Port, user, password, config, checktest.Unhurried))
	}
	// The first login of an account takes the password itself, and later ones a cached hash.
	for _, user := range []string{"app", "app", "sha256"} {
		ask(user, server.Password, root.TLSBlock()).Holds()
		ask(user, "mistaken", root.TLSBlock()).Fails("Access denied")
		ask(user, server.Password, "plaintext = true").Holds()
	}
	ask("app", server.Password, root.TLSBlock()+`query = "SELECT @@transaction_read_only AS r, @@max_execution_time AS t"`+
		"\nresult { equals = "+checktest.Quote(`[{"r":0,"t":0}]`)+" }").Holds()
	ask("app", server.Password, root.TLSBlock()+`query = "SELECT * FROM app.t FOR UPDATE"`).Fails("READ ONLY")
}

func TestRedisClusterNamesTheOtherNode(t *testing.T) {
	t.Parallel()
	asked, other := startDatabase(t, (*lab.Machine).StartRedis, "--cluster-enabled", "yes"), lab.Workstation(t)
	port, bus := other.FreePort(), other.FreePort()
	other.Start("Ready to accept", "redis-server", "--port", fmt.Sprint(port), "--cluster-port", fmt.Sprint(bus), "--cluster-enabled", "yes",
		"--dir", lab.Dir(t), "--save", "", "--bind", "127.0.0.1", asked.machine.FrontIP.String())
	other.Run("redis-cli", "-p", fmt.Sprint(port), "CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	asked.Admin(fmt.Sprintf("CLUSTER MEET %s %d %d", asked.machine.FrontIP, port, bus))
	lab.Eventually(t, "the cluster", func() bool { return strings.HasPrefix(asked.Admin("GET key"), "MOVED") })
	asked.query("GET key", "").Fails("MOVED", "another node holds the key")
}

func TestTooManyColumnsAreRefusedUnderTLS(t *testing.T) {
	t.Parallel()
	root := lab.NewAuthority(t, "Root")
	config := &tls.Config{Certificates: []tls.Certificate{root.Issue("db.test").TLS()}, SessionTicketsDisabled: true}
	ok := mysqlPacket(1, mysqlOK)
	checktest.OverPipes(t, database.Kind,
		"engine = \"mysql\"\nhost = \"db.test\"\nusername = \"app\"\nquery = \"SELECT 1\"\ntls { insecure = true }",
		func(conn net.Conn) {
			_, _ = io.WriteString(conn, strings.Replace(mysqlGreeting, "\x81\xa2", "\x81\xaa", 1))
			_, _ = io.ReadFull(conn, make([]byte, 36))
			script(make(chan string, 1), "", mysqlPacket(3, mysqlOK), ok, ok,
				mysqlPacket(1, "\xfe\x00\x00\x00\x00\x00\x01\x00\x00"))(tls.Server(conn, config))
		}).Ends(verdict.CannotTell, "more than 65,535 columns")
}
