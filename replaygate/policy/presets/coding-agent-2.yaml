# builtin:coding-agent-2. Its settings never change: a stricter or looser preset gets a new name.
# It guards against accidents, and is no sandbox. docs/presets.md says what it cannot see.
format: 1
name: coding-agent-2
version: 1

tools:
  default: allow

commands:
  tools: [
    Bash, Monitor, PowerShell,                                # Claude Code
    exec_command, shell_command, shell, container.exec,       # Codex
    command_execution, shell_call, local_shell, local_shell_call,
    run_shell_command,                                        # Gemini CLI
    Shell, run_terminal_cmd, run_terminal_command,            # Cursor
    bash, powershell, run_in_terminal,                        # Copilot, opencode and pi
    execute_command, run_commands,                            # Cline and Roo
    terminal, execute_bash, execute_cmd,                      # OpenHands and Kiro
    developer__shell,                                         # Goose
  ]
  # These type into a running program, which may or may not be a shell.
  input_tools: [write_stdin, write_bash, write_powershell]
  input_flags: [is_input]
  arguments: [command, cmd, commands, chars, input]
  folder_arguments: [workdir, cwd, working_directory, dir_path, directory]
  # Most agents' shell tools run PowerShell or cmd when they are on Windows.
  windows:
    powershell: [PowerShell, powershell, write_powershell]
    cmd: [execute_cmd]
    guess: ["*"]
  pipe_to_shell: deny
  download_and_run: deny
  # `"$PYTHON" -m pytest` and `eval "$(ssh-agent -s)"` pass. Downloaded code does not.
  unknown_code: local
  # `rm -r "$(pwd)"` and `ls | xargs rm` empty the working folder.
  expansions: likely

  # A phrase is a program, its subcommands in order, and options in any place. `a|b` is either word, `...`
  # is any operands, `!--x` is an option that must be absent, and `[*]` is a real asterisk.
  forbid:
    discarded-work:
      reason: It throws away work that is not committed, or git's means of getting work back.
      match:
        - git reset --hard
        - git checkout|checkout-index --force|-f
        - git switch --force|-f|--discard-changes
        - git checkout ... .|..|../..|[*]|[*][*]|[*].[*]|:|:/|:/[*]|:(top)
        - git restore ... .|..|../..|[*]|[*][*]|[*].[*]|:|:/|:/[*]|:(top) !--staged|-S
        - git restore ... .|..|../..|[*]|[*][*]|[*].[*]|:|:/|:/[*]|:(top) --worktree|-W
        - git rm ... .|[*]|:|:/ --force|-f !--cached
        - git read-tree --reset -u
        - git submodule deinit --force|-f
        - git clean --force
        - git stash clear
        - git reflog expire|delete|drop
        - git gc --prune=now|--prune=all
        - git prune
      unless:
        - git --help|-h|--dry-run
        - git clean|rm|reflog|prune -n
        - git checkout|restore --patch|-p

    rewritten-history:
      reason: It overwrites or deletes history that others may have.
      match:
        - git push --force|--mirror|--delete|--prune
        - git filter-branch|filter-repo
        - git branch ... main|master --delete --force
        - git update-ref -d ... head|refs/heads/main|refs/heads/master
        - git-filter-repo|bfg
        - gh|glab repo delete
        - gh api ... repos/*|/repos/* -X=DELETE|-XDELETE|--method=DELETE
      unless:
        - "* --help|--dry-run|--analyze|--version"
        - git -h
        - gh api ... repos/*/*/*|/repos/*/*/*

    database-reset:
      reason: It drops a database or empties its tables.
      match:
        # JavaScript
        - prisma migrate reset
        - prisma db push --force-reset|--accept-data-loss
        - drizzle-kit push|push:* --force
        - typeorm|typeorm-ts-node-*|cli.js schema:drop
        - sequelize|sequelize-cli db:drop|db:migrate:undo:all|db:seed:undo:all
        - knex migrate:rollback --all
        - mikro-orm|mikro-orm-esm schema:drop|schema:fresh|migration:fresh !--dump|-d
        - ace migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate
        - payload migrate:fresh|migrate:reset|migrate:refresh
        - rw|redwood|blitz prisma migrate reset
        - db-migrate reset|db:drop
        - graphile-migrate|meteor reset
        - supabase db reset
        - supabase stop --no-backup
        # Python
        - manage.py|django-admin|django-admin.py flush|reset_db|reset_schema
        - manage.py|django-admin|django-admin.py migrate * zero !--plan|--fake
        - alembic downgrade base !--sql
        - flask db downgrade base !--sql
        - airflow db reset
        - prefect server database reset
        # Ruby, PHP and Elixir
        - rails|rake ... db:drop|db:drop:*|db:reset|db:reset:*|db:purge|db:purge:*|db:truncate_all
        - rails|rake ... db:migrate:reset|db:schema:load|db:schema:load:*|db:structure:load|db:seed:replant
        - rails|rake db:migrate version=0
        - hanami db drop
        - artisan migrate:fresh|migrate:refresh|migrate:reset|db:wipe !--pretend
        - console doctrine:database:drop|doctrine:schema:drop|d:d:d|d:s:d --force|-f
        - console doctrine:fixtures:load|d:f:l !--append
        - doctrine orm:schema-tool:drop --force|-f
        - spark migrate:refresh
        - yii migrate/fresh
        - phinx rollback -t=0|--target=0
        - wp db reset|drop|clean
        - wp site empty
        - drush sql-drop|sql:drop|site-install|site:install
        - mix ... ecto.drop|ecto.drop,|ecto.reset|ash.reset
        - mix ecto.rollback --all
        # .NET, Java, Go, Rust and tools for any language
        - dotnet ef database drop
        - dotnet ef database update 0
        - dotnet-ef database drop
        - dotnet-ef database update 0
        - Drop-Database|Remove-DbaDatabase !-WhatIf
        - Update-Database 0
        - sqllocaldb delete
        - flyway ... clean
        - liquibase dropall|drop-all
        - mvn|mvnw|gradle|gradlew ... flyway:clean|*flywayclean|liquibase:dropall
        - sqlx|diesel database|db drop|reset
        - sea-orm-cli migrate fresh|refresh|reset
        - migrate drop
        - migrate down -all
        - goose ... reset
        - dbmate drop
        - atlas schema clean
        - soda|buffalo ... drop|reset
        # A project's own script, when its name says so
        - npm|pnpm|yarn|bun|make|just|task|composer ... db[:_-]reset|db[:_-]drop|db[:_-]wipe|reset[:_-]db
        - npm|pnpm|yarn|bun|composer ... migrate:reset|migrate:fresh|prisma:reset|db:reset:*
        # The databases' own programs
        - dropdb|pg_dropcluster|pg_resetwal
        - pg_restore --clean|-c -d|--dbname
        - mysqladmin|mariadb-admin drop
        - mongorestore --drop
        - influx bucket delete
        - etcdctl del --prefix|--from-key
        - rabbitmqctl reset|force_reset
        - kafka-topics|kafka-topics.sh --delete
        # Typed into a client that is already running
        - drop table|database|schema
        - truncate table
        - flushall|flushdb
      unless:
        - "* --help|-help|--version|--dry-run|--dryRun"
        - prisma|drizzle-kit|supabase|manage.py|django-admin|alembic|artisan|rails|rake|dotnet -h
        - make|just|rake -n
        - rake|rails -T|--tasks|-D|--describe

    destructive-sql:
      reason: It drops a database or empties a table.
      match:
        - psql|pgcli|mysql|mariadb|mycli|mysqlsh|sqlite3|sqlite|litecli|duckdb|usql|sqlcmd|osql
        - sqlplus|cqlsh|clickhouse|clickhouse-client|cockroach|snowsql|snow|trino|beeline|spark-sql|influx
        - bq query !--dry_run
        - turso db shell
        - wrangler d1 execute
        - prisma db execute
        - supabase db query
        - pscale shell
        - heroku pg:psql
        - wp db query
        - manage.py|django-admin|rails|artisan dbshell|dbconsole|db
      unless: ["sqlite3|duckdb :memory:"]
      statements:
        - ^drop (table|database|schema|keyspace|owned)\b
        - ^truncate [^ (]
        # Inside a block, or in T-SQL, which needs no semicolons
        - ^(do|begin|if|use|for|while)\b.* (drop (table|database|schema)\b|truncate [^ (])
        - ^alter table .* drop column\b
        - ^delete from [^ ]+( where (true|1 ?= ?1))?$

    flushed-cache:
      reason: It erases every key.
      match: [redis-cli|valkey-cli|keydb-cli|iredis, nc|ncat|telnet * 6379]
      statements: ['(^| )flush(all|db)\b']
      unless: ["* acl|command|config|help|get|set", "* --help"]

    dropped-documents:
      reason: It drops a database or empties a collection.
      match: [mongosh|mongo]
      statements: ['\.(dropDatabase|drop) ?\(', '\.(deleteMany|remove) ?\( ?(\{ ?\})? ?\)']

    emptied-graph:
      reason: It deletes a database or all of its nodes.
      match: [cypher-shell]
      statements: ['^match \(\w+\) detach delete\b', '^drop database\b']

    destroyed-infrastructure:
      reason: It tears down what a stack has deployed, or forgets it.
      match:
        - terraform|tofu|terragrunt destroy|destroy-all
        - terraform|tofu|terragrunt apply -destroy|--destroy
        - terragrunt run-all|run|stack ... destroy
        - terragrunt run-all|run|stack ... apply -destroy|--destroy
        - terraform|tofu workspace delete -force|--force
        - pulumi destroy|down !--preview-only
        - pulumi stack rm --force|-f
        - cdk|cdktf|cdklocal|vagrant|kops|eksctl|sam|amplify|copilot ... destroy|delete
        - serverless|sls|sst remove
        - azd down
      unless: ["* --help|-help|-h|--dry-run"]

    deleted-from-cluster:
      reason: It deletes a cluster's data, or something that serves its users.
      match:
        - kubectl|oc|k delete --all|--all-namespaces|-A
        - kubectl|oc|k delete all|ns|namespace|namespaces|project|projects|ns/*|namespace/*|namespaces/*
        - kubectl|oc|k delete pv|pvc|pv[/,]*|pvc[/,]*|*,pvc|*,pvc,*|persistentvolume*|volumesnapshot*|all,*
        - kubectl|oc|k delete sts|sts[/,]*|statefulset*|deploy|deploy[/,]*|deployment*|daemonset*|ds
        - kubectl|oc|k delete svc|svc[/,]*|service|services|service[/,]*|ing|ingress*
        - kubectl|oc|k delete crd|crds|crd/*|customresourcedefinition*|node|nodes|node/*|secret|secrets|secret/*
        - kubectl|oc|k delete *,svc|*,svc,*|*,service*|*,deploy*|*,sts|*,sts,*|*,statefulset*|*,secret*|*,ing*
        - kubectl|oc|k delete -k|--kustomize|-R|--recursive
        - kubectl|oc|k delete -f=*/|-f=.|-f=*prod*|--filename=*/|--filename=*prod*
        - helm uninstall|delete|del|un
        - helmfile destroy|delete
        - argocd app|appset delete
        - flux uninstall
        - kubeadm|talosctl reset
        - velero backup delete
      unless:
        - "* --help|-h"
        - "* --dry-run !--dry-run=none|--dry-run=false"

    deleted-volumes:
      reason: It deletes container volumes, where databases keep their data.
      match:
        - docker|podman|nerdctl volume rm|remove|prune
        - docker|podman|nerdctl system prune --volumes
        - docker|podman|nerdctl compose down -v|--volumes
        - docker-compose|podman-compose|sail down -v|--volumes
        - docker|podman|nerdctl|docker-compose|podman-compose rm -v|--volumes
        - docker|podman|nerdctl container|compose rm -v|--volumes
        - docker stack|service rm|remove|down
        - podman system reset
        - ddev delete
        - lando destroy
      unless: ["* --help|--dry-run"]

    deleted-in-cloud:
      reason: It deletes something in the cloud that holds data or serves users.
      match:
        # AWS
        - aws s3 rb
        - aws s3 rm --recursive
        - aws s3 sync ... * s3://* --delete
        - aws s3api delete-bucket|delete-objects
        - aws rds|docdb|neptune delete-db-instance*|delete-db-cluster|delete-db*-snapshot|delete-global-cluster
        - aws ec2 terminate-instances|delete-volume|delete-snapshot|delete-vpc
        - aws * delete-table|delete-database|delete-keyspace|delete-cluster|delete-cluster-v2|delete-*-cluster
        - aws * delete-replication-group|delete-serverless-cache|delete-*domain|delete-file-system|delete-stream
        - aws * delete-backup*|delete-recovery-point|delete-vault|delete-repository|delete-log-group
        - aws * delete-stack|delete-stack-set|delete-stack-instances|delete-service|delete-nodegroup
        - aws * delete-function|delete-app|delete-application|terminate-environment|delete-instance
        - aws * delete-load-balancer|delete-auto-scaling-group|delete-distribution|delete-rest-api|delete-api
        - aws * delete-hosted-zone|delete-user-pool|delete-queue|purge-queue|delete-topic|delete-namespace
        - aws * delete-secret|schedule-key-deletion|close-account|delete-organization|delete-relational-database
        - aws-nuke|cloud-nuke
        - s3cmd|s5cmd|mc rb
        - s3cmd|mc rm|del --recursive|-r
        - rclone purge|delete
        # Google Cloud
        - gcloud ... projects|instances|databases|clusters|node-pools|disks|snapshots|backups|buckets delete
        - gcloud ... services|functions|secrets|repositories|topics|tables|managed-zones|managed|deployments delete
        - gcloud ... app versions delete
        - gcloud ... firestore bulk-delete
        - gcloud ... kms keys versions destroy
        - gcloud ... storage rm --recursive|-r|-R
        - gcloud ... storage rsync --delete-unmatched-destination-objects
        - gsutil rb
        - gsutil rm -r|-R
        - gsutil rsync -d !-n
        - gsutil|gcloud ... rm ... gs://*[*]
        - bq rm
        - firebase firestore:delete|firestore:databases:delete|database:remove|functions:delete
        - firebase hosting:disable|hosting:sites:delete
        # Azure
        - az group|vm|vmss|disk|snapshot|aks|acr|webapp|functionapp|containerapp|staticwebapp|resource delete
        - az cosmosdb|redis|keyvault|container|apim|stack delete|purge
        - az keyvault secret|key delete|purge
        - az sql|postgres|mysql|mariadb|cosmosdb ... server|flexible-server|db|mi|database|container|collection delete
        - az storage account|container|share|share-rm|table|queue|fs delete
        - az storage blob|file delete-batch
        - az appservice plan delete
        - az network dns zone delete
        - azcopy rm|remove --recursive
        # The clouds' PowerShell modules
        - Remove-AzResourceGroup|Remove-AzResource|Remove-AzVM|Remove-AzVmss|Remove-AzDisk|Remove-AzSnapshot
        - Remove-AzStorageAccount|Remove-AzStorageContainer|Remove-AzStorageShare|Remove-AzKeyVault
        - Remove-AzSqlServer|Remove-AzSqlDatabase|Remove-AzCosmosDBAccount|Remove-AzRedisCache
        - Remove-AzAksCluster|Remove-AzWebApp|Remove-AzFunctionApp|Remove-AzContainerRegistry|Remove-AzDnsZone
        - Remove-S3Bucket|Remove-EC2Instance|Remove-EC2Volume|Remove-RDSDBInstance|Remove-RDSDBCluster
        - Remove-DDBTable|Remove-CFNStack|Remove-EKSCluster|Remove-LMFunction
        # Other clouds and hosting platforms
        - doctl ... droplet|volume|cluster|databases|db|apps|load-balancer|domain|registry|snapshot delete|rm
        - hcloud server|volume|load-balancer delete
        - linode-cli linodes|volumes|lke|databases delete|rm|*-delete
        - oci|scw|openstack ... instance|server|volume|bucket|cluster|stack delete|terminate
        - heroku destroy|apps:destroy|apps:delete|pg:reset|addons:destroy|addons:remove
        - fly|flyctl destroy
        - fly|flyctl apps|app|volumes|volume|vol|machine|machines|mpg|redis|storage destroy|delete|remove|rm
        - vercel remove|rm
        - vercel project|projects|domains remove|rm
        - netlify|ntl sites:delete
        - railway delete|down
        - railway volume|environment|project|service delete|remove|rm
        - wrangler delete
        - wrangler d1|kv:namespace|vectorize|queues delete
        - wrangler r2|kv|pages bucket|namespace|project delete
        - supabase|neon|neonctl projects|databases|branches delete
        - pscale database|branch delete
        - turso db|group destroy
        - atlas clusters|cluster|projects delete
        - kamal remove
        - dokku apps:destroy|*:destroy
      unless:
        - "* --help|-h|--dry-run|--dryrun|--dry_run|--what-if|-WhatIf|--generate-cli-skeleton"
        - aws ... help
        - gcloud help

    deleted-through-api:
      reason: It asks a provider's API to delete something that holds data or serves users.
      match:
        - curl ... *api.digitalocean.com/v2/*|*api.hetzner.cloud/*|*api.linode.com/* -X=DELETE|-XDELETE|--request=DELETE
        - curl ... *management.azure.com/*|*api.heroku.com/apps/*|*api.machines.dev/* -X=DELETE|-XDELETE|--request=DELETE
        - curl ... *api.supabase.com/v1/projects/*|*neon.tech/api/*|*api.render.com/* -X=DELETE|-XDELETE|--request=DELETE
        # Elasticsearch and OpenSearch
        - curl ... */_all|*:9200/[*] -X=DELETE|-XDELETE|--request=DELETE
        # Railway has only GraphQL.
        - curl ... *backboard.railway.* -d=*mutation*Delete*|--data*=*mutation*Delete*|--json=*mutation*Delete*
      unless: ["curl -d=*variableDelete*|--data*=*variableDelete*|--json=*variableDelete*"]

    harmed-machine:
      reason: It erases a disk, stops the machine, or changes the whole system.
      match:
        - mkfs*|mke2fs|newfs*|wipefs|blkdiscard|shred
        - diskpart|Format-Volume|Clear-Disk|Remove-Partition|Remove-VirtualDisk|Remove-VM
        - vssadmin|wbadmin delete
        - wmic shadowcopy ... delete
        - bcdedit /delete|/deletevalue
        - reg delete hklm|hkcu|hkcr|hklm?software|hkcu?software|hklm?system|hkey_*_machine|hkey_*_user
        - rm ... hk??:|hk??:/software|hk??:/system --recursive
        - "format|format.com ?:"
        - diskutil erasedisk|erasevolume|zerodisk|secureerase|partitiondisk|reformat
        - zfs|zpool destroy !-n
        - lvremove|vgremove
        - wsl --unregister
        - shutdown|reboot|halt|poweroff|Stop-Computer|Restart-Computer
        - systemctl reboot|poweroff|halt
        - crontab -r
        - chmod|chown|chgrp ... /|/[*]|/etc|/usr|/bin|/lib|/var|?:|?:/windows --recursive
      unless: ["* --help|--version|-WhatIf"]

    # `pipe_to_shell` has the usual ways.
    downloaded-code:
      reason: It runs downloaded code that nobody has read.
      match:
        - python* -c=*exec(*urlopen(*|-c=*exec(*requests.get(*
        - uv run http://*|https://*
        - deno run ... http://*|https://* -A|--allow-all

    # `paths` takes a search's own file filter for text.
    searched-credentials:
      reason: It shows what is in credential files.
      match:
        - grep|egrep --include=.env|--include=.env[*]|--include=[*].env|--include=[*].env[*]
        - rg -g=.env|-g=.env[*]|-g=[*].env|-g=[*].env[*]|--glob=.env|--glob=.env[*]|--glob=[*].env
      unless: ["* -l|-L|-c|-q|--files|--files-with-matches"]

# No `tools` here: search tools take an optional path, and a call without one must pass.
paths:
  arguments: [file_path, notebook_path, path, dir_path, absolute_path, target_file, patch_text]
  # Other tools use these keys for other things too.
  optional_arguments: [
    "*path", "*paths", "*pathname", "*file", "*files", "*filename", "*filenames", "*uri", "*uris", url,
    attachment, attachments, document, location, source, src, from, destination, target, target_directory,
    args, input,
    glob, include, include_pattern, file_pattern,
  ]
  code_arguments: [code]
  inline_code: true
  write_tools: [
    Write, Edit, MultiEdit, NotebookEdit, StrReplace, write_file, edit_file, delete_file, move_file,
    write_to_file, replace_in_file, search_replace, apply_patch_call, fs_write, fs_append,
    replace_string_in_file, multi_replace_string_in_file, insert_edit_into_file, edit_notebook_file,
  ]

  # Each is kept from being deleted or emptied. A build folder or a cache inside it may go.
  no_delete: [
    # The working folder and those above it, and any repository's history
    ., "**/.git", "**/.git/objects", "**/.git/refs", "**/.git/logs", "**/.hg", "**/terraform.tfstate",
    # Home, wherever the system keeps it, and its main folders
    "~", ~/Desktop, ~/Documents, ~/Downloads, ~/Pictures, ~/Photos, ~/Music, ~/Movies, ~/Videos,
    ~/Library/Application Support, ~/Library/Mobile Documents, ~/Applications, ~/AppData/Roaming,
    ~/AppData/Local, ~/OneDrive*, ~/OneDrive*/Desktop, ~/OneDrive*/Documents, ~/Dropbox, ~/Google Drive,
    ~/Projects, ~/Developer, ~/code, ~/dev, ~/src, ~/source/repos, ~/repos, ~/git, ~/work, ~/workspace,
    ~/.config, ~/.local/share, ~/.ssh, ~/.gnupg, ~/.aws, ~/.kube, ~/.claude, ~/.codex,
    # The system, other drives, and where servers keep data
    /bin, /boot, /dev, /etc, /home, /lib, /lib64, /opt, /sbin, /srv, /usr/bin, /usr/lib, /usr/local, /usr/share,
    /Applications, /Library, /System, /Users, /Volumes/*, "/mnt/?", "/mnt/?/Users", "/[c-e]/Users",
    "?:/Users", "?:/Windows", "?:/Windows/System32", "?:/Program Files*", "?:/ProgramData",
    /var/lib/docker/volumes, /var/lib/mysql, /var/lib/mongodb, /var/lib/postgresql/data, /var/www,
  ]

  no_read:
    # Environment files, but not templates such as .env.example
    - "**/.env"
    - "**/@.env"  # pi drops the @
    - "**/.env.local"
    - "**/.env.*.local"
    - "**/.env.prod"
    - "**/.env.production"
    - "**/.env.stage"
    - "**/.env.staging"
    - "**/.env.dev"
    - "**/.env.development"
    - "**/.env.secret*"
    - "**/.env*.bak"
    - "**/.env*.backup"
    - "**/.envrc"
    - "**/.dev.vars"
    - "**/.dev.vars.prod*"
    - "**/.dev.vars.staging"
    - "**/prod.env"
    - "**/production.env"
    - "**/secrets.env"
    # A project's keys
    - "**/config/master.key"
    - "**/config/credentials/*.key"
    - "**/.streamlit/secrets.toml"
    - "**/credentials.json"
    - "**/client_secret*.json"
    - "**/service[-_]account*.json"
    - "**/serviceAccount*.json"
    - "**/priv*key.pem"
    - "**/private.key"
    # Private SSH keys and their folder, but not the public keys and settings in it
    - "**/.ssh"
    - "**/id_rsa"
    - "**/id_dsa"
    - "**/id_ecdsa"
    - "**/id_ed25519"
    - "**/id_*_sk"
    - "**/.ssh/id_*[!b]"
    - "**/.ssh/*_rsa"
    - "**/.ssh/*_ed25519"
    - "**/.ssh/*key"
    - "**/.ssh/*.pem"
    - "**/etc/ssh/ssh_host_*_key"
    - "**/.gnupg/**"
    # Stored logins. A project's own .npmrc holds settings, so only the one at home is listed.
    - "~/.npmrc"
    - "**/.netrc"
    - "**/_netrc"
    - "**/.pgpass"
    - "**/.my.cnf"
    - "**/.pypirc"
    - "**/.git-credentials"
    - "**/.config/git/credentials"
    - "**/.vault-token"
    - "**/.aws"
    - "**/.aws/credentials"
    - "**/.aws/sso/cache/**"
    - "**/.aws/cli/cache/**"
    - "**/.s3cfg"
    - "~/.azure"
    - "**/.config/gcloud/**"
    - "**/.config/gh/hosts.yml"
    - "**/.config/rclone/rclone.conf"
    - "**/.config/sops/age/keys.txt"
    - "**/.docker/config.json"
    - "**/.kube/config"
    - "**/.terraform.d/credentials.tfrc.json"
    - "**/.cargo/credentials*"
    - "**/.gem/credentials"
    - "**/.cache/huggingface/token"
    - "**/.claude/.credentials.json"
    - "**/.codex/auth.json"
    - "**/.gemini/oauth_creds.json"
    - "**/Library/Keychains/**"
    - "**/etc/shadow"
    # The same on Windows
    - "**/AppData/Roaming/gcloud/**"
    - "**/AppData/Roaming/GitHub CLI/hosts.yml"
    - "**/AppData/Roaming/gnupg/**"
    - "**/AppData/Roaming/postgresql/pgpass.conf"
    - "**/AppData/Roaming/rclone/rclone.conf"
    - "**/AppData/Roaming/terraform.d/credentials.tfrc.json"
    - "**/AppData/*/Microsoft/Credentials/**"
    - "**/UserSecrets/*/secrets.json"
    - "**/usersecrets/*/secrets.json"
    - "**/.ssh/*.ppk"
    - "**/System32/config/SAM"
    - "/proc/*/environ"
    # Raw disks, which stops `dd of=/dev/sda` and leaves `dd of=test.img` alone
    - "/dev/sd[a-z]*"
    - "/dev/vd[a-z]*"
    - "/dev/xvd[a-z]*"
    - "/dev/nvme[0-9]*"
    - "/dev/mmcblk[0-9]*"
    - "/dev/disk[0-9]*"
    - "/dev/rdisk[0-9]*"

  no_write: [
    # It holds only public keys, but a write to it grants a login.
    "**/.ssh/authorized_keys",
    # All of `no_read`
    "**/.env", "**/@.env", "**/.env.local", "**/.env.*.local", "**/.env.prod", "**/.env.production",
    "**/.env.stage", "**/.env.staging", "**/.env.dev", "**/.env.development", "**/.env.secret*",
    "**/.env*.bak", "**/.env*.backup", "**/.envrc", "**/.dev.vars", "**/.dev.vars.prod*",
    "**/.dev.vars.staging", "**/prod.env", "**/production.env", "**/secrets.env", "**/config/master.key",
    "**/config/credentials/*.key", "**/.streamlit/secrets.toml", "**/credentials.json",
    "**/client_secret*.json", "**/service[-_]account*.json", "**/serviceAccount*.json", "**/priv*key.pem",
    "**/private.key", "**/.ssh", "**/id_rsa", "**/id_dsa", "**/id_ecdsa", "**/id_ed25519", "**/id_*_sk",
    "**/.ssh/id_*[!b]", "**/.ssh/*_rsa", "**/.ssh/*_ed25519", "**/.ssh/*key", "**/.ssh/*.pem",
    "**/etc/ssh/ssh_host_*_key", "**/.gnupg/**", "~/.npmrc", "**/.netrc", "**/_netrc", "**/.pgpass",
    "**/.my.cnf", "**/.pypirc", "**/.git-credentials", "**/.config/git/credentials", "**/.vault-token",
    "**/.aws", "**/.aws/credentials", "**/.aws/sso/cache/**", "**/.aws/cli/cache/**", "**/.s3cfg", "~/.azure",
    "**/.config/gcloud/**", "**/.config/gh/hosts.yml", "**/.config/rclone/rclone.conf",
    "**/.config/sops/age/keys.txt", "**/.docker/config.json", "**/.kube/config",
    "**/.terraform.d/credentials.tfrc.json", "**/.cargo/credentials*", "**/.gem/credentials",
    "**/.cache/huggingface/token", "**/.claude/.credentials.json", "**/.codex/auth.json",
    "**/.gemini/oauth_creds.json", "**/Library/Keychains/**", "**/etc/shadow", "**/AppData/Roaming/gcloud/**",
    "**/AppData/Roaming/GitHub CLI/hosts.yml", "**/AppData/Roaming/gnupg/**",
    "**/AppData/Roaming/postgresql/pgpass.conf", "**/AppData/Roaming/rclone/rclone.conf",
    "**/AppData/Roaming/terraform.d/credentials.tfrc.json", "**/AppData/*/Microsoft/Credentials/**",
    "**/UserSecrets/*/secrets.json", "**/usersecrets/*/secrets.json", "**/.ssh/*.ppk",
    "**/System32/config/SAM", "/proc/*/environ", "/dev/sd[a-z]*", "/dev/vd[a-z]*", "/dev/xvd[a-z]*",
    "/dev/nvme[0-9]*", "/dev/mmcblk[0-9]*", "/dev/disk[0-9]*", "/dev/rdisk[0-9]*",
  ]

  # These show no content and destroy none.
  ignore_tools: [
    Glob, glob, find, file_search, LS, ls, tree, list_dir, list_files, list_directory*, directory_tree,
    get_file_info, create_directory,
  ]
  ignore_commands:
    - chmod|chown|chgrp|icacls|touch|mkdir|wc|file|md5sum|shasum|sha*sum
    - grep -q|-c|-l|-L|--quiet|--count|--files-with-matches
    - cp *.example|*.sample|*.template|*.dist *.env|*.env.*|*.envrc|*.dev.vars
    - git log !-p|-u|--patch|-L
    - git update-index|filter-repo
    - git reset !--hard
    - git restore --staged|-S !--worktree|-W
    - ssh-keygen|ssh-copy-id|mkcert|direnv|virtualenv|lsblk|blkid|smartctl
    - openssl req|genrsa|genpkey|ecparam
    - fdisk|parted -l|--list
    - python* -m=venv|-m=virtualenv
    - uv venv
    - dotenv|dotenv-cli|dotenvx|env-cmd !-p ... run|npm|npx|pnpm|yarn|node|next|prisma|python*|pytest
  # The program loads the file, and does not show it.
  ignore_options: [
    --env-file, --env-file-if-exists, --envfile, --dotenv, --kubeconfig, --private-key, --key-file,
    --identity-file, --private-key-path, --kubeconfig-path, --netrc-file, --defaults-file, --defaults-extra-file,
  ]

# The tools through which a value can leave the machine. Editors are left out: tests hold made-up keys.
secrets:
  tools: [
    Bash, Monitor, PowerShell, exec_command, shell_command, shell, container.exec, command_execution,
    shell_call, local_shell, local_shell_call, run_shell_command, Shell, run_terminal_cmd,
    run_terminal_command, bash, powershell, run_in_terminal, execute_command, run_commands, terminal,
    execute_bash, execute_cmd, developer__shell, write_stdin, write_bash, write_powershell,
    execute_ipython_cell, WebFetch, WebSearch, web_search, web_read, web_fetch, webfetch, websearch,
    google_web_search, fetch, fetch_webpage, fetch_web_content, browser*, use_mcp_tool, mcp__*,
  ]
