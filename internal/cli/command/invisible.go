package command

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"tappet/internal/source"
)

// invisibleInArguments takes the raw arguments, so that it also explains a flag or a number that does not parse.
func invisibleInArguments(args []string) (found source.Diagnostics) {
	for i, arg := range args {
		found = append(found, source.FirstInvisible(source.File{Name: fmt.Sprintf("<argument %d>", i+1), Text: arg})...)
	}
	return found
}

// invisibleInSecrets looks into the tokens, keys and certificates that a command will read.
func invisibleInSecrets(cmd *cobra.Command) (found source.Diagnostics) {
	value := func(name string) string {
		if flag := cmd.Flags().Lookup(name); flag != nil {
			return flag.Value.String()
		}
		return ""
	}
	paths := []string{value("token-file"), value("tls-cert"), value("tls-key"), value("ca")}
	var variables []string
	if dir := value("certs"); dir != "" {
		files, _ := filepath.Glob(filepath.Join(dir, "*.pem"))
		paths = append(paths, files...)
	}
	if cmd.Flags().Lookup("token-file") != nil && value("token-file") == "" {
		variables = append(variables, "TAPPET_TOKEN")
	}
	if cmd.Flags().Lookup("consul") != nil {
		variables = append(variables, "CONSUL_HTTP_TOKEN")
		paths = append(paths, os.Getenv("CONSUL_HTTP_TOKEN_FILE"))
	}
	for _, path := range paths {
		found = append(found, source.FirstInvisibleAt(path)...)
	}
	for _, name := range variables {
		found = append(found, source.FirstInvisible(source.File{Name: "$" + name, Text: os.Getenv(name)})...)
	}
	return found
}

// Warn prints diagnostics that do not stop a command.
func Warn(cmd *cobra.Command, found source.Diagnostics) {
	if len(found) > 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), found)
	}
}
