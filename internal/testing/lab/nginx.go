package lab

import "fmt"

// StartNginx starts nginx with the given contents of its http block, such as a server block. Its log includes the
// access log.
func (m *Machine) StartNginx(http string) *Daemon {
	m.t.Helper()
	dir := Dir(m.t)
	writeFile(m.t, dir+"/nginx.conf", fmt.Sprintf(`
		daemon off;
		pid nginx.pid;
		error_log stderr notice;
		events { worker_connections 4096; }
		http {
			access_log /dev/stderr;
			client_body_temp_path body;
			proxy_temp_path proxy;
			fastcgi_temp_path fastcgi;
			uwsgi_temp_path uwsgi;
			scgi_temp_path scgi;
			%s
		}`, http), 0o644)
	return m.Start("start worker process", "nginx", "-e", "stderr", "-p", dir, "-c", "nginx.conf")
}
