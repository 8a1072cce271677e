// Package acceptance tests the provider through the real Terraform or OpenTofu CLI.
package acceptance

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
