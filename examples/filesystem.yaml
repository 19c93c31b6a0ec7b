# Toolgate cannot see symbolic links. Keep those that lead elsewhere out of /srv/project.
version: 1
default: deny
tools:
  read_text_file: &read
    require: [{path: args.path, op: within, value: [/srv/project]}]
  list_directory: *read
  read_multiple_files:
    require: [{path: "args.paths[*]", op: within, value: [/srv/project]}]
  write_file: &write
    require:
      - conditions: [{path: args.path, op: within, value: [/srv/project/out]}]
        on_deny: Write under /srv/project/out, and give the full path.
  edit_file: *write
  move_file:
    require:
      - {path: args.source, op: within, value: [/srv/project/out]}
      - {path: args.destination, op: within, value: [/srv/project/out]}
