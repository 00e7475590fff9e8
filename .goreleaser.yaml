# docs/install.md says what an archive holds, and e2e/install builds and runs one.
version: 2
project_name: bulkhead

env:
  - CGO_ENABLED=0

builds:
  - &program
    id: bulkhead
    main: ./cmd/bulkhead
    binary: bulkhead
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    flags: [-trimpath, -buildvcs=true] # `bulkhead version` prints the tag that Go records.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - go run ./internal/notices -os {{ .Os }} -arch {{ .Arch }} -o dist/{{ .Os }}_{{ .Arch }}.notices ./cmd/...

  - <<: *program
    id: kubernetes
    main: ./cmd/bulkhead-kubernetes
    binary: bulkhead-kubernetes
    hooks: {}

  # The agent runs in containers, so macOS takes the one for Linux too.
  - <<: *program
    id: agent
    main: ./cmd/bulkhead-agent
    binary: agent_{{ .Arch }}/bulkhead-agent
    no_unique_dist_dir: true
    targets: [linux_amd64, linux_arm64]
    hooks: {}

  # Windows has no workspace files to give a container or a pod, so it gets neither the agent nor the plugin.
  - <<: *program
    id: windows
    targets: [windows_amd64]
    hooks:
      post:
        - go run ./internal/notices -os {{ .Os }} -arch {{ .Arch }} -o dist/{{ .Os }}_{{ .Arch }}.notices ./cmd/bulkhead

archives:
  - id: bulkhead
    ids: [bulkhead, kubernetes]
    wrap_in_directory: true
    builds_info: &root { owner: root, group: root }
    files:
      - { src: "dist/agent_{{ .Arch }}/bulkhead-agent", dst: bulkhead-agent, info: *root }
      - &notices { src: "dist/{{ .Os }}_{{ .Arch }}.notices", dst: THIRD_PARTY_NOTICES, info: *root }
      - &manual { src: "{LICENSE,README.md,CHANGELOG.md,config.hcl}", info: *root }
      - &docs { src: docs, info: *root }
      - { src: deploy, info: *root }

  - id: windows
    ids: [windows]
    formats: [zip]
    wrap_in_directory: true
    files: [*notices, *manual, *docs]

checksum:
  name_template: checksums.txt

changelog:
  disable: true # CHANGELOG.md is written for users.

release:
  draft: true
  github: { owner: bulkhead-run, name: bulkhead }
