package lab

import (
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// StartGRPCHealth serves grpc-go's health service on a port. The server as a whole begins as SERVING.
func (m *Machine) StartGRPCHealth(port int, options ...grpc.ServerOption) *health.Server {
	m.t.Helper()
	server, statuses, listener := grpc.NewServer(options...), health.NewServer(), m.Listen(port)
	grpc_health_v1.RegisterHealthServer(server, statuses)
	go func() { _ = server.Serve(listener) }()
	m.t.Cleanup(server.Stop)
	return statuses
}
