package certs

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"tappet/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, Command()) }

func TestScripts(t *testing.T) { testscript.Run(t, testscript.Params{Dir: "testdata"}) }
