package project

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"tappet/internal/source"
	"tappet/internal/spec"
)

var platformOptions = declared(spec.PlatformKeys, itself, readers[spec.Platform]{
	"ca": func(d *decoder, p *spec.Platform, f source.Field) { p.CA = d.fileText(f, spec.CheckCA) },
})

func readPlatform(d *decoder, w *worker, field source.Field) {
	fields, _ := d.Mapping(field, `platform: {kind: openfaas, url: "http://127.0.0.1:8081"}`)
	w.Platform = &spec.Platform{}
	platformOptions.read(d, w.Platform, fields)
}

// settlePlatform checks the platform against the worker's other keys, once all are read.
func (d *decoder) settlePlatform(w *worker, at source.Pos, fields []source.Field) {
	if w.Platform == nil {
		if w.direct {
			d.Errorf(at, "add a platform", "a direct worker has no invoker, so it must stand for a platform")
		}
		return
	}
	w.Platform.Direct = w.direct
	if err := w.Platform.Check(); err != nil {
		d.Errorf(at, "", "%v", err)
	}
	for _, field := range fields {
		if key := field.Key.Text; w.direct && (key == "slots" || key == "memory" || key == "cpu") {
			d.Errorf(field.Key.Pos, "", "%s needs an invoker, and a direct worker has none", key)
		}
	}
	if w.direct {
		d.warnOfBypassedProxy(at, w.Platform.URL, `remove "direct: true", since an invoker uses the proxy`)
	}
	if w.Platform.Service != "" {
		w.Sets = append([]string{w.Label}, slices.DeleteFunc(w.Sets, func(set string) bool { return set == w.Label })...)
	}
}

// warnOfBypassedProxy is for a URL that Envoy calls. It can only judge by this machine's variables.
func (d *decoder) warnOfBypassedProxy(at source.Pos, address, remedy string) {
	target, err := url.Parse(address)
	if err != nil {
		return
	}
	if proxy, _ := httpproxy.FromEnvironment().ProxyFunc()(target); proxy != nil {
		d.Report.Warnf(at, "if it is reachable only through the proxy, "+remedy+"; if not, add it to NO_PROXY",
			"Envoy will call %s without the proxy that %s_PROXY names", target.Host, strings.ToUpper(target.Scheme))
	}
}

// LoadPlatform reads a file that holds what a worker's "platform" key does.
// A relative path to its credentials starts from workDir.
func LoadPlatform(path, workDir string) (_ *spec.Platform, warnings source.Diagnostics, _ error) {
	file, found := source.ReadFile(path)
	if found != nil {
		return nil, nil, errors.New(strings.TrimSpace(found.String()))
	}
	d := decoder{dir: filepath.Dir(path)}
	w := worker{}
	if root := d.root(file, "for example:\nkind: openfaas\nurl: http://127.0.0.1:8081"); root != nil {
		readPlatform(&d, &w, source.Field{Key: root, Value: root})
		if d.Report.Errors() == 0 {
			d.settlePlatform(&w, root.Pos, nil)
		}
	}
	if d.Report.Errors() > 0 {
		return nil, nil, errors.New(strings.TrimSpace(d.Report.Diagnostics().Sorted().String()))
	}
	return w.Platform, append(d.Report.Diagnostics(), invisibleInCredentials(w.Platform, workDir)...), nil
}

// fileText reads the file that a field names, from the project's folder.
func (d *decoder) fileText(field source.Field, check func(string) error) string {
	const largest = 1 << 20
	path := d.CheckedText(field, spec.CheckPath)
	if path == "" {
		return ""
	}
	path = pathFrom(d.dir, path)
	d.files = append(d.files, path)
	var data []byte
	info, err := os.Stat(path)
	switch {
	case err != nil:
	case !info.Mode().IsRegular() || info.Size() > largest:
		err = errors.New(path + " is not a file of at most 1 MiB")
	default:
		data, err = os.ReadFile(path)
	}
	text := strings.TrimPrefix(string(data), "\ufeff")
	d.Report.Add(source.FirstInvisible(source.File{Name: path, Text: text}))
	text = strings.TrimSpace(text)
	if err == nil {
		err = check(text)
	}
	if err != nil {
		d.Errorf(field.Value.Pos, "", "%v", err)
		return ""
	}
	return text
}

func readNames(d *decoder, fn *function, field source.Field) {
	entries, _ := d.Mapping(field, "names: {openwhisk: demo/hello}")
	fn.Names = map[string]string{}
	for _, entry := range entries {
		fn.Names[d.Name(entry.Key, "worker", source.CheckLabel)] = d.CheckedText(entry, spec.CheckPlatformName)
		d.nameKeys = append(d.nameKeys, reference{fn.name, entry.Key})
	}
}

// checkNameKeys warns about a key of names that matches no platform. It does so only if the file lists platforms,
// since in production it need not.
func (d *decoder) checkNameKeys(workers []spec.Profile) {
	var known []string
	for _, w := range workers {
		if w.Platform != nil {
			known = append(known, w.Label, string(w.Platform.Kind))
		}
	}
	for _, key := range d.nameKeys {
		if len(known) > 0 && !slices.Contains(known, key.name.Text) {
			d.Report.Warnf(key.name.Pos, source.SuggestOrList(key.name.Text, known),
				"function %q: %s is neither the label nor the kind of a platform", key.function, key.name)
		}
	}
}
