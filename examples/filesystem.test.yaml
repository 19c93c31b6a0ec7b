policy: filesystem.yaml
tests:
  - {tool: read_text_file, arguments: {path: /srv/project/main.go}, expect: allow}
  - {name: climbing out, tool: read_text_file, arguments: {path: /srv/project/../keys}, expect: deny}
  - {name: a neighbour, tool: list_directory, arguments: {path: /srv/project-old}, expect: deny}
  - {name: a relative path, tool: read_text_file, arguments: {path: main.go}, expect: deny}
  - {name: one of several, tool: read_multiple_files, arguments: {paths: [/srv/project/a, /srv/keys]}, expect: deny}
  - {tool: write_file, arguments: {path: /srv/project/out/report.md}, expect: allow}
  - {name: editing the source, tool: edit_file, arguments: {path: /srv/project/main.go}, expect: deny, says: full path}
  - {name: moving out, tool: move_file, arguments: {source: /srv/project/out/a, destination: /srv/a}, expect: deny}
