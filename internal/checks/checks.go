// Package checks lists the kinds of check. Each is a package below this one.
package checks

import (
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/command"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/database"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/dns"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/grpc"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/host"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/http"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/kubernetes"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/port"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/suite"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks/tls"
	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine"
)

// Kinds lists every kind of check.
var Kinds = []engine.Kind{
	command.Kind,
	database.Kind,
	dns.Kind,
	grpc.Kind,
	host.Kind,
	http.Kind,
	kubernetes.Kind,
	port.Kind,
	suite.Kind,
	tls.Kind,
}
