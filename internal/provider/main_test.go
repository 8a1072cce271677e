package provider

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) {
	SetUpLogging()
	os.Exit(m.Run())
}
