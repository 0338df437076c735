package spec

import "testing"

func TestContainerCheck(t *testing.T) {
	valid := DefaultFunction()
	valid.Image, valid.Min, valid.Max, valid.Ready = "example.com:5000/a/b:1", 2, 2, "/up?deep=1"
	testCheck(t, valid, map[string]func(*Function){
		"not an image":     func(f *Function) { f.Image = "./folder" },
		"a path":           func(f *Function) { f.Image = "archive:" },
		"contract takes":   func(f *Function) { f.Contract = "grpc" },
		"event takes":      func(f *Function) { f.Contract, f.Ready, f.Event = ContractLambda, "", "sqs" },
		"code needs":       func(f *Function) { f.Code = "a.js" },
		"args":             func(f *Function) { f.Args = []string{"\x00"} },
		"port":             func(f *Function) { f.Port = -1 },
		"processes":        func(f *Function) { f.Processes = 15 },
		"ready":            func(f *Function) { f.Ready = "/a HTTP/1.1\r\n" },
		"name of a secret": func(f *Function) { f.Secrets = map[string]string{"..": "a"} },
		"concurrency":      func(f *Function) { f.Concurrency = -1 },
		"min takes":        func(f *Function) { f.Min = -1 },
		"above max":        func(f *Function) { f.Min = 3 },
		"max takes":        func(f *Function) { f.Max = 10_001 },
	})
}
