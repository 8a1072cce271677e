package provider

import (
	"cmp"
	"log/slog"
	"os"
	"strings"
)

// SetUpLogging sends slog's lines to Terraform's log, if that is on. It must be called
// before the server starts, which takes over standard error.
func SetUpLogging() {
	if os.Getenv("TF_LOG") == "" {
		// The SDK would format a trace line for each step on each attribute, for nobody to read.
		for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO"} {
			if os.Getenv(name) == "" {
				_ = os.Setenv(name, cmp.Or(os.Getenv("TF_LOG_SDK"), "off"))
			}
		}
	}
	handler := slog.DiscardHandler
	if cmp.Or(os.Getenv("TF_LOG"), os.Getenv("TF_LOG_PROVIDER")) != "" {
		handler = slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: asTerraformReads})
	}
	slog.SetDefault(slog.New(handler))
}

// asTerraformReads gives a line the keys by which Terraform filters and prints it.
func asTerraformReads(_ []string, attribute slog.Attr) slog.Attr {
	switch attribute.Key {
	case slog.TimeKey:
		return slog.Attr{}
	case slog.LevelKey:
		return slog.String("@level", strings.ToLower(attribute.Value.String()))
	case slog.MessageKey:
		attribute.Key = "@message"
	}
	return attribute
}
