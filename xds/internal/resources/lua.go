package resources

import (
	"embed"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev3 "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	routev3 "github.com/envoyproxy/go-control-plane/envoy/config/route/v3"
	luav3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/lua/v3"
	hcmv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/network/http_connection_manager/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

//go:embed lua
var scripts embed.FS

// table is a Lua table. A false or empty value is left out, and so reads as nil.
type table map[string]any

// script joins the named files, after a line that gives them a value under a name.
func script(name string, value any, files ...string) string {
	var text strings.Builder
	text.WriteString(declare(name, value))
	for _, file := range files {
		// The names are constants, and the tests load each.
		content, _ := scripts.ReadFile("lua/" + file + ".lua")
		text.WriteString("\n" + string(content))
	}
	return text.String()
}

func declare(name string, value any) string {
	var text strings.Builder
	text.WriteString("local " + name + " = ")
	writeLua(&text, reflect.ValueOf(value))
	return text.String()
}

func writeLua(text *strings.Builder, value reflect.Value) {
	switch value.Kind() {
	case reflect.Interface:
		writeLua(text, value.Elem())
	case reflect.String:
		text.WriteByte('"')
		for _, b := range []byte(value.String()) {
			if b < ' ' || b > '~' || b == '"' || b == '\\' {
				fmt.Fprintf(text, `\%03d`, b)
			} else {
				text.WriteByte(b)
			}
		}
		text.WriteByte('"')
	case reflect.Slice:
		text.WriteByte('{')
		for _, item := range value.Seq2() {
			writeLua(text, item)
			text.WriteByte(',')
		}
		text.WriteByte('}')
	case reflect.Map:
		fields := map[string]reflect.Value{}
		for key, field := range value.Seq2() {
			if v := field.Interface(); v != any(false) && v != any("") {
				fields[key.String()] = field
			}
		}
		text.WriteByte('{')
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			text.WriteByte('[')
			writeLua(text, reflect.ValueOf(key))
			text.WriteString("]=")
			writeLua(text, fields[key])
			text.WriteByte(',')
		}
		text.WriteByte('}')
	default:
		fmt.Fprint(text, value.Interface())
	}
}

// optionalFilter is off until a route configuration turns it on,
// so that a setting changes no listener and costs others nothing.
func optionalFilter(name string, config proto.Message) *hcmv3.HttpFilter {
	filter := httpFilter(name, config)
	filter.Disabled = true
	return filter
}

func enabled(config proto.Message) *anypb.Any {
	return typed(&routev3.FilterConfig{Config: typed(config)})
}

// switchedOn is enabled for a filter that takes nothing from the routes.
func switchedOn() *anypb.Any { return typed(&routev3.FilterConfig{Config: &anypb.Any{}}) }

func switchedOff() *anypb.Any { return typed(&routev3.FilterConfig{Disabled: true}) }

func luaRoute(script string) *anypb.Any {
	return enabled(&luav3.LuaPerRoute{Override: &luav3.LuaPerRoute_SourceCode{SourceCode: inline(script)}})
}

func inline(text string) *corev3.DataSource {
	return &corev3.DataSource{Specifier: &corev3.DataSource_InlineString{InlineString: text}}
}
