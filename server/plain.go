package server

import (
	"cmp"
	"io"
	"io/fs"
	"net/http"
	"syscall"

	"github.com/bulkhead-run/bulkhead/internal/wire"
	"github.com/bulkhead-run/bulkhead/server/api"
)

// plainRoutes serves the calls that move bytes as ordinary bodies, for callers who would rather not frame a stream.
func (s *Server) plainRoutes() {
	const workspace = "/v1/workspaces/{workspace}"
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET " + workspace + "/files/{path...}": getFile,
		"PUT " + workspace + "/files/{path...}": putFile,
		"GET " + workspace + "/archive":         getArchive,
		"PUT " + workspace + "/archive":         putArchive,
		"POST " + workspace + "/stage":          postStage,
		"GET " + workspace + "/diff/{snapshot}": getDiff,
		"/v1/execs/{id}/ports/{port}/{path...}": s.proxyPort,
	} {
		s.routes.Handle(pattern, s.guarded(streamedBody, func(w http.ResponseWriter, r *http.Request) {
			// A guest chose these bytes, so a browser must not take them for a page of ours.
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("Content-Security-Policy", "sandbox")
			if err := handle(w, r); err != nil {
				s.refuse(w, r, err)
			}
		}))
	}
}

// target returns what a request's URL names.
func target(r *http.Request) *api.Upload {
	query := r.URL.Query()
	return &api.Upload{
		Workspace: r.PathValue("workspace"), Path: cmp.Or(r.PathValue("path"), "."),
		Mode: query.Get("mode"), SeenBy: query.Get("seen_by"),
	}
}

func getFile(w http.ResponseWriter, r *http.Request) error {
	m := target(r)
	file, info, err := open(r.Context(), m, m.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info.IsDir() {
		return &fs.PathError{Op: "read", Path: m.Path, Err: syscall.EISDIR}
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Cache-Control", "no-store") // A time in whole seconds can't tell two versions apart.
	http.ServeContent(w, r, "", info.ModTime(), file)
	return nil
}

func putFile(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, writeFile(r.Context(), target(r), r.Body))
}

func putArchive(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	return noContent(w, in(ctx, target(r)).ImportFrom(ctx, r.Body, r.URL.Query()["exclude"]...))
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func postStage(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	manifest, err := in(ctx, target(r)).StageFrom(ctx, r.Body, r.URL.Query()["absent"]...)
	if err != nil {
		return err
	}
	return download(w, "application/json", func(to io.Writer) error {
		text, err := wire.JSON("").Marshal(wire.Manifest(manifest))
		if err == nil {
			_, err = to.Write(text)
		}
		return err
	})
}

func getArchive(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	m := &api.ExportRequest{Workspace: r.PathValue("workspace"), Format: query.Get("format"), Exclude: query["exclude"]}
	return download(w, "application/octet-stream", func(to io.Writer) error { return export(r.Context(), m, to) })
}

func getDiff(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	return download(w, "text/x-diff", func(to io.Writer) error {
		return in(ctx, target(r)).Diff(ctx, r.PathValue("snapshot"), to, r.URL.Query()["exclude"]...)
	})
}

// download breaks the connection if write fails half way, so that nobody takes a part for the whole.
func download(w http.ResponseWriter, contentType string, write func(io.Writer) error) error {
	begun := false
	w.Header().Set("Content-Type", contentType)
	err := write(wire.ChunkWriter(func(data []byte) error {
		begun = true
		_, err := w.Write(data)
		return err
	}))
	if err != nil && begun {
		panic(http.ErrAbortHandler)
	}
	return err
}
