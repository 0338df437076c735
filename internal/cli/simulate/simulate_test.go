package simulate

import (
	"testing"

	"tappet/internal/cli/clitest"
)

func TestMain(m *testing.M) { clitest.Main(m, Command()) }

func TestCommand(t *testing.T) { clitest.Run(t, nil) }
