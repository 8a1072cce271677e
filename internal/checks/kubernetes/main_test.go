package kubernetes_test

import (
	"testing"

	"github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
