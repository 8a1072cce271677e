package database_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/database"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/checktest"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/verdict"
)

// databaseLab is a server with TLS that the workstation reaches both directly and through a bastion.
type databaseLab struct {
	*lab.Database
	t       *testing.T
	machine *lab.Machine
	root    *lab.Authority
}

func startDatabase(t *testing.T, start func(*lab.Machine, lab.DatabaseOptions) *lab.Database, args ...string) databaseLab {
	t.Helper()
	machine, root := lab.NewMachine(t), lab.NewAuthority(t, "Root")
	certificate := root.Issue("db.test")
	return databaseLab{start(machine, lab.DatabaseOptions{Password: `s3 'é\"@/`, Certificate: &certificate, Args: args}), t, machine, root}
}

func (d databaseLab) query(query, config string) checktest.Outcome {
	d.t.Helper()
	if d.Engine != "redis" {
		config += "\ndatabase = \"app\""
	}
	return checktest.Once(d.t, "database", fmt.Sprintf("%sstore_output = true\nquery = %q\n%s", d.Arguments(), query, config))
}

func (d databaseLab) gives(query, want string) {
	d.t.Helper()
	if got := d.query(query, "").Holds().Observed("result"); got != want {
		d.t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

// testLogins runs the cases that all engines share.
func (d databaseLab) testLogins(wrongPassword string) {
	t := d.t
	t.Helper()
	// The bastion is the server's own machine, and only it knows the name.
	d.machine.AddName("db.test", d.machine.IP)
	bastion := checktest.NewProvider(t, d.machine.StartSSHD().BastionBlock())
	login := func(host, password string) string {
		return fmt.Sprintf("engine = %q\nhost = %q\nusername = \"app\"\npassword = %q\n", d.Engine, host, password)
	}
	good, port := login(d.Host, d.Password), fmt.Sprintf("port = %d\n", d.TLSPort)
	const name = `server_name = "db.test"`

	checktest.Once(t, "database", good+"plaintext = true").Holds()
	checktest.Once(t, "database", good+port+d.root.TLSBlock(name)).Holds()
	checktest.Once(t, "database", good+port+"plaintext = true\ntls { insecure = true }").Holds()
	bastion.Once(t, "database", login("db.test", d.Password+"\r\n")+port+d.root.TLSBlock()).Holds()
	bastion.Once(t, "database", login("db.test", d.Password)+"plaintext = true").Holds()
	bastion.Once(t, "database", login("db.test", "mistaken")+port+d.root.TLSBlock()).Fails("login want accepted", wrongPassword).
		Withholds("mistaken")
	checktest.Once(t, "database", good+port).Fails("certificate chain", "server name")
	checktest.Once(t, "database", good+port+"tls { "+name+" }").Fails("not a trusted root")
	checktest.Once(t, "database", good+port+d.root.TLSBlock()).Fails("got db.test")
	checktest.Once(t, "database", good+"port = 1").Fails("connection refused")
	if !checktest.Once(t, "database", login(d.Host, "mistaken")+"plaintext = true").Fails().Hosts[0].Latest.Denied {
		t.Error("a refused login must not be tried again at once")
	}
}

// testSQL runs the cases that PostgreSQL and MariaDB share. The table "migrations" has the versions 1 and 2.
func (d databaseLab) testSQL(sleep, countSleepers, manyRows string) {
	t := d.t
	t.Helper()
	const latest = "SELECT max(version) AS version FROM migrations"
	atLeast := func(n int) string { return fmt.Sprintf("result {\njson {\npath = \"$[0].version\"\nmin = %d\n}\n}", n) }
	d.query(latest, atLeast(2)).Holds()
	d.query(latest, atLeast(3)).Fails("want a number of at least 3 got 2")
	d.query("SELECT version FROM migrations WHERE false", atLeast(0)).Fails()
	d.gives("\uFEFF-- Newest first.\r\n/* all */ (select version from migrations order by 1 desc);\r\n", `[{"version":2},{"version":1}]`)
	d.gives("SELECT version FROM migrations WHERE false", `[]`)
	if got := d.query("SELECT * FROM migrations", "").Observed("row_count"); got != "2" {
		t.Errorf("row_count is %s", got)
	}
	d.query("SELECT * FROM missing", `result { equals = "[]" }`).Fails("query want a result", "missing")
	d.query("SELECT * FROM missing", "sensitive = true").Fails().Withholds("missing")
	typo := checktest.Run(t, "database", d.Arguments()+`query = "SELECT 1 1 'private'"`).Fails("a syntax error").Withholds("private")
	if attempts := typo.Hosts[0].Attempts; attempts != 1 {
		t.Errorf("a syntax error was tried %d times", attempts)
	}
	d.query("SELECT 1 AS a, 2 AS a", "").CannotTell("Name each column")
	d.query(manyRows, `result { not_contains = ["y"] }`+checktest.Unhurried).CannotTell("16 MiB")

	d.query("SELECT wipe()", "").Fails("may only read")
	d.query("SELECT wipe() AS in_transaction", "").Fails("may only read")
	d.query("SELECT 1; COMMIT; DELETE FROM migrations", "").Fails()
	d.query("SELECT 1; SET TRANSACTION READ WRITE; DROP TABLE migrations", "").Fails()
	d.query("SELECT unlock_and_wipe()", "").Fails()
	if left := d.Admin("SELECT count(*) FROM migrations"); left != "2" {
		t.Errorf("%s rows are left", left)
	}

	d.query(sleep, `attempt_timeout = "2s"`).CannotTell("in time")
	lab.Eventually(t, "the server to end the query", func() bool { return d.Admin(countSleepers) == "0" })
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	d := startDatabase(t, (*lab.Machine).StartPostgres)
	d.Admin(`SET ROLE app; CREATE TABLE migrations (version int); INSERT INTO migrations VALUES (1), (2);
		CREATE FUNCTION wipe() RETURNS int AS 'DELETE FROM migrations; SELECT 1' LANGUAGE sql;
		CREATE FUNCTION unlock_and_wipe() RETURNS int AS 'BEGIN SET TRANSACTION READ WRITE; RETURN wipe(); END' LANGUAGE plpgsql;`)
	d.testLogins("password authentication failed")
	d.testSQL("SELECT pg_sleep(600)", "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
		"SELECT repeat('x', 100000) FROM generate_series(1, 200)")
	d.gives(`SELECT true AS b, 9007199254740993 AS n, 1.50 AS d, 'NaN'::float AS f, null AS z, '' AS e, '007' AS s, '<é"' AS t, '{"a": `+
		`[1]}'::jsonb AS j, date '2030-01-02' AS day`,
		`[{"b":true,"n":9007199254740993,"d":1.50,"f":"NaN","z":null,"e":"","s":"007","t":"<é\"","j":{"a":[1]},"day":"2030-01-02"}]`)
	d.Admin(postgresRole + "CREATE SEQUENCE ids; GRANT ALL ON ids TO app")
	agree(t, d.Database, "app", postgresQueries...)
	d.Admin("ALTER DATABASE app SET default_transaction_read_only = on")
	agree(t, d.Database, "app", postgresQueries[:4]...)
	d.Admin("SET default_transaction_read_only = off; ALTER DATABASE app RESET ALL")
	d.query("SELECT setval('ids', 7)", "").Fails("may only read")
	d.gives("SELECT last_value FROM ids", `[{"last_value":1}]`)
	d.query("SELECT repeat('x', 100000) FROM generate_series(1, 100)", checktest.Unhurried).Holds()
	for _, mode := range []string{"statement", "transaction"} {
		testPgBouncer(t, d.machine.StartPgBouncer(d.Database, mode))
	}
	d.query("WITH gone AS (DELETE FROM migrations RETURNING 1) SELECT * FROM gone", "").Fails("read-only transaction")
	d.query("EXPLAIN ANALYZE CREATE TABLE made AS SELECT 1", "") // Some versions run this even when read-only.
	d.gives("SELECT to_regclass('made') AS made", `[{"made":null}]`)
	d.query("SELECT repeat('x', 17000000)", checktest.Unhurried).CannotTell("16 MiB")
	d.query("SELECT 1 / (3 - n) AS x FROM generate_series(1, 5) n", `result { contains = ["x"] }`).Fails("division by zero")
	checktest.Once(t, "database", d.Arguments()+`database = "other"`).Fails(`"other" does not exist`)

	// A standby that takes no queries answers as a server does during recovery.
	directory := d.Admin("SHOW data_directory")
	d.Admin("ALTER SYSTEM SET hot_standby = off")
	d.machine.Run("touch", directory+"/standby.signal")
	d.Restart()
	checktest.Once(t, "database", d.Arguments()).Fails("57P03")
	wait := checktest.NewProvider(t, "").Start(t.Context(), t, "database", d.Arguments()+`timeout = "1m"`)
	d.WaitForLog("entering standby mode")
	d.machine.Run("touch", directory+"/promote")
	pid, _, _ := strings.Cut(d.machine.Run("cat", directory+"/postmaster.pid"), "\n")
	d.machine.Run("kill", "-USR1", pid)
	wait().Holds()
}

func TestMariaDB(t *testing.T) {
	t.Parallel()
	d := startDatabase(t, (*lab.Machine).StartMariaDB)
	// A MyISAM table has no rollback to hide a write.
	d.Admin(`CREATE TABLE migrations (version int) ENGINE = MyISAM; INSERT INTO migrations VALUES (1), (2);
		CREATE TABLE padded (d DECIMAL(5,2) ZEROFILL); INSERT INTO padded VALUES (0.5);
		CREATE TABLE flags (b BOOLEAN); INSERT INTO flags VALUES (1), (2);
		DELIMITER //
		CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM migrations; RETURN 1; END //
		CREATE FUNCTION unlock_and_wipe() RETURNS int BEGIN SET SESSION tx_read_only = 0; RETURN wipe(); END //`)
	d.testLogins("Access denied")
	d.testSQL("SELECT SLEEP(600)", "SELECT count(*) FROM information_schema.processlist WHERE state = 'User sleep'",
		"SELECT repeat('x', 100000) FROM seq_1_to_200")
	d.gives(`SELECT true AS b, 18446744073709551615 AS n, 1.50 AS d, 1e30 AS f, null AS z, '' AS e, '007' AS s, '<é"' AS t, date `+
		`'2030-01-02' AS day`,
		`[{"b":1,"n":18446744073709551615,"d":1.50,"f":1e+30,"z":null,"e":"","s":"007","t":"<é\"","day":"2030-01-02"}]`)
	agree(t, d.Database, "app", mariaDBQueries...)
	d.gives("SELECT b FROM flags", `[{"b":1},{"b":2}]`)
	d.gives("SELECT d FROM padded", `[{"d":0.50}]`)
	d.query("SELECT 1 INTO @x", `result { equals = "[]" }`).Fails("gives no result")
	checktest.Once(t, "database", d.Arguments()+`database = "other"`).Fails("Access denied", "other")
}

func TestRedis(t *testing.T) {
	t.Parallel()
	d := startDatabase(t, (*lab.Machine).StartRedis, "--enable-debug-command", "yes", "--key-load-delay", "200000",
		"--loading-process-events-interval-bytes", "1024")
	d.Admin("SET 'a key' 1.10\nHSET hash a 1 b '<2>'\nRPUSH list x y\nSETRANGE big 17000000 x\nACL SETUSER reader on >pw ~* +get\nSELECT " +
		"3\nSET where three")
	d.testLogins("WRONGPASS")
	d.gives(`get "a\x20key"`+"\r\n", `[{"value":"1.10"}]`)
	d.gives(`MGET 'a key' none`, `[{"value":["1.10",null]}]`)
	d.gives(`GET "none\r\nFLUSHALL"`, `[]`)
	agree(t, d.Database, "0", redisQueries...)
	d.gives("LLEN list", `[{"value":2}]`)
	d.gives("HGETALL hash", `[{"a":"1","b":"<2>"}]`)
	d.gives("HGETALL none", `[]`)
	d.gives("config get maxmemory", `[{"maxmemory":"0"}]`)
	d.query("GET where", "database = 3\nresult { contains = [\"three\"] }").Holds()
	d.query("GET where", "database = 99").Fails("out of range")
	d.query("INFO everything", "result {\njson {\npath = \"$[0].role\"\nequals = \"master\"\n}\njson {\npath = "+
		"\"$[0].connected_clients\"\nmin = 1\n}\n}").Holds()
	d.query("INFO", "result {\njson {\npath = \"$[0].connected_slaves\"\nmin = 1\n}\n}").Fails("got 0")
	d.query("GET list", `result { equals = "[]" }`).Fails("WRONGTYPE")
	d.query("GET big", `result { not_contains = ["y"] }`+checktest.Unhurried).CannotTell("16 MiB")

	host := fmt.Sprintf("engine = \"redis\"\nhost = %q\n", d.Host)
	plain := host + "plaintext = true\n"
	checktest.Once(t, "database", plain).Fails("NOAUTH", "set password")
	checktest.Once(t, "database", plain+fmt.Sprintf("password = %q", d.Password)).Holds()
	checktest.Once(t, "database", plain+"username = \"reader\"\npassword = \"pw\"").Fails("NOPERM")
	checktest.Once(t, "database", plain+"username = \"reader\"\npassword = \"pw\"\nquery = \"GET x\"").Holds()
	checktest.Once(t, "database", host+`attempt_timeout = "1s"`).DoesNotPass("set plaintext = true")
	checktest.Once(t, "database", plain+fmt.Sprint("port = ", d.TLSPort)).CannotTell("remove plaintext = true")

	d.Admin("FLUSHALL\nCONFIG SET rdbcompression no\nDEBUG POPULATE 1000 key 1024\nSAVE")
	d.Restart()
	d.query("INFO", "").Fails("LOADING")
	d.Admin("CONFIG SET key-load-delay 0")
	checktest.Run(t, "database", d.Arguments()+`timeout = "1m"`).Holds()
}

func TestDatabaseClientCertificates(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*lab.Machine, lab.DatabaseOptions) *lab.Database{
		"postgres": (*lab.Machine).StartPostgres, "mysql": (*lab.Machine).StartMariaDB, "redis": (*lab.Machine).StartRedis,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := lab.NewAuthority(t, "Root")
			certificate := root.Issue("127.0.0.1")
			d := start(lab.Workstation(t), lab.DatabaseOptions{Certificate: &certificate, Clients: root})
			login := fmt.Sprintf("engine = %q\nhost = %q\nport = %d\nusername = \"app\"\npassword = %q\n", d.Engine, d.Host, d.TLSPort, d.Password)
			checktest.Once(t, "database", login+root.TLSBlock(root.Issue("app").ClientArguments())).Holds()
			checktest.Once(t, "database", login+root.TLSBlock()).DoesNotPass()
		})
	}
}

// mysqlPacket frames a payload.
func mysqlPacket(sequence byte, payload string) string {
	return string([]byte{byte(len(payload)), 0, 0, sequence}) + payload
}

// A MySQL server's first words, with no offer of TLS, and its "OK".
var mysqlGreeting = mysqlPacket(0, "\x0a8.0.0\x00\x01\x00\x00\x0012345678\x00\x81\xa2\x2d\x02\x00\x08\x00\x15"+
	strings.Repeat("\x00", 10)+"123456789012\x00mysql_native_password\x00")

const mysqlOK = "\x00\x00\x00\x02\x00\x00\x00"

// script answers each message from the client with the next reply, and then reports all that it was sent.
func script(heard chan<- string, greeting string, replies ...string) func(net.Conn) {
	return func(conn net.Conn) {
		var all strings.Builder
		_, _ = io.WriteString(conn, greeting)
		for _, reply := range replies {
			message := make([]byte, 4096)
			n, _ := conn.Read(message)
			all.Write(message[:n])
			_, _ = io.WriteString(conn, reply)
		}
		_, _ = io.Copy(&all, conn)
		heard <- all.String()
	}
}

func TestWhatADatabaseServerCannotGet(t *testing.T) {
	t.Parallel()
	const secret = "never-sent"
	heard := make(chan string, 1)
	ok := mysqlPacket(1, mysqlOK)
	for _, c := range []struct {
		engine, config string
		server         func(net.Conn)
		want, unheard  string
	}{
		{"postgres", "", script(heard, "", "N"), "does not offer TLS", "app"},
		{"mysql", "", script(heard, mysqlGreeting), "does not offer TLS", "app"},
		{"redis", "", script(heard, "", "-ERR unknown command\r\n"), "does not speak TLS", secret},
		{"mysql", "plaintext = true", script(heard, mysqlGreeting, mysqlPacket(2, "\xfemysql_clear_password\x00")), "only over TLS", secret},
		{
			"mysql", "plaintext = true\nquery = \"SELECT 1\"",
			script(heard, mysqlGreeting, mysqlPacket(2, mysqlOK), ok, ok, mysqlPacket(1, "\xfb"+checktest.WriteTemporary(t, secret)),
				mysqlPacket(3, mysqlOK)),
			"asked for a local file", secret,
		},
	} {
		address := checktest.ServeRaw(lab.Workstation(t).Listen(0), c.server)
		checktest.Once(t, "database", fmt.Sprintf("engine = %q\nhost = %q\nusername = \"app\"\npassword = %q\n%s", c.engine, address, secret,
			c.config)).DoesNotPass(c.want)
		if sent := <-heard; strings.Contains(sent, c.unheard) {
			t.Errorf("%s was sent %q", c.engine, sent)
		}
	}
}

func TestABrokenDatabaseServerCostsOneConnection(t *testing.T) {
	t.Parallel()
	endless := func(beginning, piece string) func(net.Conn) {
		return func(conn net.Conn) { checktest.Flood(conn, beginning, piece) }
	}
	hangUp, notice := func(net.Conn) {}, "N\x00\x00\x10\x07M"+strings.Repeat("x", 4096)+"\x00\x00"
	for name, c := range map[string]struct {
		server func(net.Conn)
		want   string
	}{
		"postgres silent":   {checktest.Stall, "in time"},
		"postgres hangs up": {hangUp, "connection"},
		"postgres is HTTP":  {endless("HTTP/1.1 400 Bad Request\r\n", "x"), "does not speak this engine's protocol"},
		"postgres endless":  {endless("", notice), "16 MiB"},
		"mysql silent":      {checktest.Stall, "in time"},
		"mysql hangs up":    {hangUp, "closed the connection early"},
		"mysql is HTTP":     {endless("HTTP/1.1 400 Bad Request\r\n", "x"), "does not speak this engine's protocol"},
		"mysql endless":     {endless("\xff\xff\xff\x00"+strings.Repeat("x", 1<<24-1)+"\xff\xff\xff\x01", "x"), "16 MiB"},
		"redis silent":      {checktest.Stall, "in time"},
		"redis hangs up":    {hangUp, "connection"},
		"redis is HTTP":     {endless("HTTP/1.1 400 Bad Request\r\n", "x"), "does not speak this engine's protocol"},
		"redis endless":     {endless("+", "x"), "16 MiB"},
		"redis huge":        {endless("$999999999999\r\n", "x"), "16 MiB"},
		"redis nested":      {endless("", "*1\r\n"), "does not speak this engine's protocol"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := fmt.Sprintf("engine = %q\nhost = \"db.test\"\nusername = \"app\"\nplaintext = true\n", strings.Fields(name)[0])
			attempt := checktest.OverPipes(t, database.Kind, config, c.server).Ends(verdict.CannotTell, c.want)
			if attempt.Dials != 1 || (attempt.Pause > 0) != strings.Contains(c.want, "protocol") {
				t.Errorf("%d connections, and a pause of %s", attempt.Dials, attempt.Pause)
			}
		})
	}
}

func TestDatabaseInput(t *testing.T) {
	t.Parallel()
	const sql, redis = "engine = \"MySQL\"\nhost = \"a\"\nusername = \"u\"\n", "engine = \"redis\"\nhost = \"a\"\n"
	for config, want := range map[string]string{
		`engine = "oracle"`:                                   `one of "postgres"`,
		"engine = \"postgres\"\nhost = \"a\"":                 "username is required",
		sql + `database = "a\u0000options"`:                   "NUL",
		sql + `result { equals = "[]" }`:                      "without a query",
		sql + "password = \"p\"\ntls { insecure = true }":     "would send the password",
		sql + "plaintext = true\ntls { server_name = \"a\" }": "verifies the server",
		sql + `query = "SELECT 1 INTO/**/OUTFILE 'f'"`:        "would write a file",
		redis + `database = "app"`:                            "must be a number",
		redis + `query = "GET a\nFLUSHALL"`:                   "on one line",
		redis + `query = "GET 'a"`:                            "on one line",
	} {
		checktest.Rejects(t, "database", config, want)
	}
	for _, query := range []string{
		"DROP TABLE t", "COMMIT", "-- SELECT 1", "selection", "/* SELECT */ DELETE FROM t", "/**/ DELETE FROM t /**/ SELECT 1",
		"/*! DROP TABLE t -- */ SELECT 1",
		"/*M! CREATE TABLE t AS */ SELECT 1", "SET STATEMENT tx_read_only = 0 FOR DROP TABLE t", "BEGIN NOT ATOMIC COMMIT; END",
		"LOAD DATA LOCAL INFILE 'f' INTO TABLE t",
	} {
		checktest.Rejects(t, "database", fmt.Sprintf("%squery = %q", sql, query), "one statement that only reads")
	}
	for _, query := range []string{"FLUSHALL", "set a 1", "CONFIG SET save ''", "CONFIG", "EVAL 'return 1' 0", "GETDEL a", "'CONFIG GET' a"} {
		checktest.Rejects(t, "database", fmt.Sprintf("%squery = %q", redis, query), "a Redis command that only reads")
	}
	for _, config := range []string{
		"engine = unknown\nhost = \"a\"\nquery = \"PING\"",
		sql + "query = unknown\nresult { equals = \"[]\" }",
		sql + "password = \"p\"\nplaintext = unknown\ntls { insecure = true }",
		sql + "plaintext = true\ntls { insecure = unknown }",
	} {
		if _, reading := checktest.NewProvider(t, "").Read(t, "database", config); len(reading.Problems) > 0 || !reading.Incomplete {
			t.Errorf("%s: %+v", config, reading)
		}
	}
}

func TestAMalformedMySQLResultIsNotJudged(t *testing.T) {
	t.Parallel()
	const column, end = "\x03def\x00\x00\x00\x01a\x00\x0c\x2d\x00\x01\x00\x00\x00\xfd\x00\x00\x00\x00\x00", "\xfe\x00\x00\x02\x00"
	oneColumn := mysqlPacket(1, "\x01") + mysqlPacket(2, column) + mysqlPacket(3, end)
	ask := func(result string) checktest.Outcome {
		t.Helper()
		ok := mysqlPacket(1, mysqlOK)
		address := checktest.ServeRaw(lab.Workstation(t).Listen(0),
			script(make(chan string, 1), mysqlGreeting, mysqlPacket(2, mysqlOK), ok, ok, result))
		return checktest.Once(t, "database", fmt.Sprintf("engine = \"mysql\"\nhost = %q\nusername = \"app\"\nplaintext = true\nquery = "+
			"\"SELECT a\"\nresult { equals = \"[]\" }", address))
	}
	ask(oneColumn + mysqlPacket(4, end)).Holds()
	ask(oneColumn + mysqlPacket(4, "\x05ab") + mysqlPacket(5, end)).CannotTell()
	ask(mysqlPacket(1, "\x01") + mysqlPacket(2, "\xfe\x00\x00\x80\x00\x00\x01\x00\x80")).CannotTell() // The driver panics on this length.
	ask(mysqlPacket(1, "\xfe"+strings.Repeat("\x7f", 8))).CannotTell()
}

// Redis cuts the arguments that it echoes at 128 bytes, so a long password would not be recognised.
func TestRedisDoesNotEchoArguments(t *testing.T) {
	t.Parallel()
	d := startDatabase(t, (*lab.Machine).StartRedis, "--rename-command", "AUTH", "LOGIN")
	checktest.Once(t, "database", fmt.Sprintf("engine = \"redis\"\nhost = %q\nplaintext = true\npassword = %q", d.Host,
		strings.Repeat("token", 40))).
		Fails("unknown command").Withholds("token")
}
