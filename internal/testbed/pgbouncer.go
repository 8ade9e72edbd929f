package testbed

import (
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Pool starts PgBouncer before a Database, with the settings that graderd ships, and returns the URL that the manual gives.
func Pool(t testing.TB, database string) string {
	t.Helper()
	direct, err := url.Parse(database)
	Must(t, err)
	shipped, err := os.ReadFile(Path("configs", "fleet", "pgbouncer.ini"))
	Must(t, err)
	address := FreeAddress(t)
	host, port, _ := net.SplitHostPort(address)
	settings := strings.NewReplacer(
		"host=db.example.org", "host="+direct.Query().Get("host")+" dbname="+direct.Path[1:],
		"listen_addr = *", "unix_socket_dir =\nlisten_addr = "+host, "6432", port,
		"/etc/pgbouncer/userlist.txt", File(t, "userlist.txt", `"graderd" "secret"`+"\n"),
	).Replace(string(shipped))
	command := exec.Command("/usr/sbin/pgbouncer", "--quiet", "--user=postgres", File(t, "pgbouncer.ini", settings))
	Must(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	Eventually(t, "PgBouncer listens", func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return "postgres://graderd:secret@" + address + "/graderd?sslmode=disable&default_query_exec_mode=cache_describe"
}
