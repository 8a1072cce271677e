//go:build !linux

package lab

import (
	"errors"
	"os"
)

func isolate() {}

func inNamespace(string, func() error) error { return errors.ErrUnsupported }

func openTUN(string) (*os.File, error) { return nil, errors.ErrUnsupported }

func freeze(int) {}
