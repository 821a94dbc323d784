package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/reeve/reeve/internal/sys/bind"
	"github.com/reeve/reeve/internal/sys/version"
)

type object = map[string]any

// schemas are the document's named types.
type schemas struct {
	named object
	err   error
}

// document generates the OpenAPI document from the route table.
func (c *call) document() (object, error) {
	types, paths := schemas{named: object{}}, map[string]object{}
	for _, r := range routes() {
		method, path, _ := strings.Cut(r.pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = types.operation(r, path)
	}
	return object{
		"openapi": "3.1.1", "info": object{"title": "reeve", "version": version.String()}, "paths": paths,
		"security":   []object{{"password": []string{}}},
		"components": object{"schemas": types.named, "securitySchemes": object{"password": object{"type": "http", "scheme": "basic"}}},
	}, types.err
}

func (s *schemas) operation(r route, path string) object {
	var parameters []object
	parameter := func(name, in string) {
		parameters = append(parameters, object{"name": name, "in": in, "required": in == "path", "schema": object{"type": "string"}})
	}
	for segment := range strings.SplitSeq(path, "/") {
		if strings.HasPrefix(segment, "{") {
			parameter(strings.Trim(segment, "{}"), "path")
		}
	}
	for _, name := range append([]string{"directory"}, r.query...) {
		parameter(name, "query")
	}
	responses := object{"default": s.content("An error", "application/json", Error{})}
	switch _, empty := r.reply.(noContent); {
	case empty:
		responses["204"] = object{"description": "Accepted"}
	case r.stream:
		parameter("Last-Event-ID", "header")
		responses["200"] = s.content("Server-sent events", "text/event-stream", r.reply)
	default:
		responses["200"] = s.content("Success", "application/json", r.reply)
	}
	operation := object{"operationId": r.id, "summary": r.summary, "parameters": parameters, "responses": responses}
	if r.body != nil {
		operation["requestBody"] = s.content("The request", "application/json", r.body)
	}
	return operation
}

func (s *schemas) content(description, mime string, prototype any) object {
	return object{"description": description, "content": object{mime: object{"schema": s.of(reflect.TypeOf(prototype))}}}
}

// of returns a type's schema. That of a struct is a reference to the document's components.
func (s *schemas) of(t reflect.Type) object {
	switch {
	case t.Kind() == reflect.Pointer:
		return s.of(t.Elem())
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return object{"type": "array", "items": s.of(t.Elem())}
	case t.Kind() != reflect.Struct:
		return s.generate(t)
	}
	name := t.String()
	if s.named[name] == nil {
		if schema := s.generate(t); s.named[name] == nil { // a type that contains itself has just been named
			s.named[name] = schema
		}
	}
	return object{"$ref": "#/components/schemas/" + name}
}

func (s *schemas) generate(t reflect.Type) (schema object) {
	data, err := bind.Schema("", reflect.Zero(t).Interface())
	if err == nil {
		err = json.Unmarshal(bytes.ReplaceAll(data, []byte("#/$defs/"), []byte("#/components/schemas/")), &schema)
	}
	s.err = cmp.Or(s.err, err)
	inner, _ := schema["$defs"].(object)
	for name, definition := range inner {
		s.named[name] = definition
	}
	for _, key := range []string{"$defs", "$schema", "title"} {
		delete(schema, key)
	}
	return schema
}
