package contract

import (
	"cmp"
	"maps"
	"net/url"
	"strconv"
)

// LambdaSetup is what a Lambda function's environment follows from.
type LambdaSetup struct {
	Name   string
	Memory int64
	// Stated has the variables of the image and of the function. Args and Dir are those of its process.
	Stated map[string]string
	Args   []string
	Dir    string
}

// LambdaEnv returns the variables that Lambda sets, but for its credentials and RuntimeAPIVariable.
func LambdaEnv(setup LambdaSetup) map[string]string {
	region := cmp.Or(setup.Stated["AWS_REGION"], setup.Stated["AWS_DEFAULT_REGION"], "us-east-1")
	env := map[string]string{
		"AWS_DEFAULT_REGION":       region,
		"AWS_EXECUTION_ENV":        "AWS_Lambda_Image",
		"AWS_XRAY_CONTEXT_MISSING": "LOG_ERROR",
		"AWS_XRAY_DAEMON_ADDRESS":  "127.0.0.1:2000",
		"LAMBDA_RUNTIME_DIR":       "/var/runtime",
		"LAMBDA_TASK_ROOT":         cmp.Or(setup.Dir, "/var/task"),
		"LANG":                     "en_US.UTF-8",
		"TZ":                       ":UTC",
	}
	if len(setup.Args) > 0 {
		env["_HANDLER"] = setup.Args[len(setup.Args)-1]
	}
	maps.DeleteFunc(env, func(name, _ string) bool { return setup.Stated[name] != "" })
	env["AWS_REGION"] = region
	env["AWS_LAMBDA_FUNCTION_NAME"] = setup.Name
	env["AWS_LAMBDA_FUNCTION_VERSION"] = "$LATEST"
	env["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"] = strconv.FormatInt(setup.Memory>>20, 10)
	env["AWS_LAMBDA_INITIALIZATION_TYPE"] = "on-demand"
	env["AWS_LAMBDA_LOG_GROUP_NAME"] = "/aws/lambda/" + setup.Name
	env["AWS_LAMBDA_LOG_STREAM_NAME"] = "$LATEST"
	return env
}

// PortEnv returns the variables that tell a program with these stated ones to listen on the port.
//
// OpenFaaS's watchdog reads the one in lower case, and passes its environment on. So PORT is for its child.
func PortEnv(stated map[string]string, port int) map[string]string {
	env := map[string]string{"PORT": strconv.Itoa(port), "port": strconv.Itoa(port)}
	child, err := url.Parse(cmp.Or(stated["http_upstream_url"], stated["upstream_url"]))
	if IsWatchdog(stated) && err == nil && child.Port() != "" {
		env["PORT"] = child.Port()
	}
	return env
}

// IsWatchdog reports whether these variables are those of OpenFaaS's watchdog.
func IsWatchdog(stated map[string]string) bool {
	return stated["fprocess"] != "" || stated["function_process"] != ""
}
