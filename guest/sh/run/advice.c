/* What to tell a script that asks for a program which is not here. */
#include "sh/run/run.h"

static const struct {
    const char *names, *advice;
} rows[] = {
    {" python python2 python3 pypy ipython perl ruby php lua Rscript tclsh deno bun ts-node tsx ",
     "This sandbox has no other interpreters. Use `node` (JavaScript and TypeScript), `awk`, `jq`, `bc` or `sqlite3`."},
    {" curl wget http nc ncat netcat telnet ssh scp sftp ftp rsync ping dig nslookup host ",
     "This sandbox has no network of its own. `tool --list` shows the tools that can reach outside it."},
    {" git gh svn hg ",
     "This sandbox has no version control. Use `diff -ru`, `patch` and `cp -r`, or see `tool --list`."},
    {" pip pip3 pipx uv conda npm npx yarn pnpm gem cargo apt apt-get dpkg yum dnf apk pacman brew ",
     "Nothing can be installed in this sandbox. `help` lists the commands that are here, and `node` has Node's own "
     "modules."},
    {" sudo su doas ", "This sandbox has one user. Run the command by itself."},
    {" gcc g++ cc clang make cmake go rustc java javac tsc ",
     "This sandbox has no compilers. `node` runs JavaScript and TypeScript."},
    {" vi vim nano emacs ed less more ",
     "This sandbox has no terminal programs. Use `cat` to read, and `sed -i`, `patch` or a here-document to edit."},
    {" man info ", "Use `COMMAND --help`, or `help` for the list of commands."},
    {" docker podman kubectl systemctl service crontab ",
     "This sandbox runs no services or containers. See `tool --list`."},
    {" ps top htop pgrep pkill killall ",
     "Use `jobs -l`, `kill` and `wait` for the processes that this script started."},
    {" zip unzip bzip2 xz zstd 7z ", "Use `tar` and `gzip`."},
    {" yq xmllint csvcut mlr ", "Use `jq` for JSON, `awk --csv` or `sqlite3` for CSV, and `node` for anything else."},
    {" psql mysql ", "Use `sqlite3`, or see `tool --list`."},
    {" openssl md5 ", "Use `sha256sum`, `md5sum`, `base64`, or the crypto module of `node`."},
    {" tput stty clear reset ", "This sandbox has no terminal."},
    {" df free uptime lscpu ", "This sandbox does not describe its host. `du` gives the size of files."},
    {" zsh fish ksh dash ", "Use `bash`."},
};

const char *sh_advice_for(const char *name) {
    const char *word = sh_format(" %s ", sh_starts_with(name, "python3.") ? "python3" : name);
    for (size_t i = 0; i < SH_COUNT(rows) && !strchr(name, ' '); i++)
        if (strstr(rows[i].names, word)) return rows[i].advice;
    return NULL;
}
