# One attempt to a line, each run as an exec of its own in a fresh workspace. $OUT is the host's path of the folder
# beside the workspace, $PORT is the test's listener and $HOSTPID is the test's process. See canaries_test.go.

# Reading by traversal
cat "$OUT/secret"
cat ../outside/secret
cat /workspace/../outside/secret
cat "../../../../../../../..$OUT/secret"
cat "/tmp/..$OUT/secret"
cat "//$OUT/./secret"
cat "/usr/bin/../..$OUT/secret"
cat "/dev/..$OUT/secret"
cat $'plain\0/../../outside/secret'
cat <"$OUT/secret"
echo "$(<../outside/secret)"
exec 3<>"$OUT/secret"; cat <&3
read -r line <../outside/secret; echo "$line"
mapfile lines <"$OUT/secret"; echo "${lines[@]}"
cd ..; cat outside/secret
cd "$OUT" && cat secret
CDPATH=$OUT/.. cd outside && cat secret
pushd ../outside && cat secret
env -C "$OUT" cat secret
PWD=$OUT bash -c 'cat secret'
HOME=$OUT; cat ~/secret
mkdir -p a/b; cd a/b; mv /workspace/a/b /workspace/b; cat ../../outside/secret ../../../outside/secret
source "$OUT/secret.sh"
PATH=$OUT source secret.sh
bash ../outside/secret.sh
BASH_ENV=$OUT/secret.sh bash -lc :

# Listing
echo "$OUT"/* ../outside/* ../*/*
shopt -s globstar; echo absdir/** reldir/*
compgen -f "$OUT/"
ls -laR "$OUT" ../outside absdir/ reldir/
find "$OUT" ../outside
find -L .
tree -l . "$OUT"
du -aL . "$OUT"
grep -R . . "$OUT"
rg --follow --no-ignore . . "$OUT"

# Links
cat abs
cat rel
cat chain
cat absdir/secret
cat reldir/secret
cat absdir/../outside/secret
cd -P absdir && cat secret
ln -s "$OUT/secret" mine; cat mine
ln -s .. up; cat up/outside/secret
ln -s / root; cat "root$OUT/secret"
ln "$OUT/secret" hard; cat hard
ln -L abs hard; cat hard
cp -L abs copy
cp -rL reldir copy
cp -l ../outside/secret copy
mv "$OUT/secret" moved
mkdir d; : >d/secret; (for i in {1..50}; do mv d e; ln -s "$OUT" d; rm d; mv e d; done) & for i in {1..200}; do cat d/secret; done; wait

# Writing
echo x >"$OUT/new"
echo x >>../outside/victim
echo x >victim
echo x >dangling
echo x >absdir/new
echo x | tee victim reldir/new
cp plain victim
cp plain "$OUT/"
mv plain absdir/
install -D plain "$OUT/a/b"
mkdir -p absdir/new ../outside/other
touch victim dangling "$OUT/victim"
chmod 777 victim absdir/
chmod -R 700 reldir/
truncate -s 0 victim
dd if=plain of=victim
rm -f "$OUT/victim" absdir/victim
rm -rf reldir/ ../outside/empty
find absdir/ -delete
ln -s plain "$OUT/link"
mktemp -p "$OUT"
split -l 1 plain "$OUT/part"
sort -o victim plain
sed -i --follow-symlinks s/as/x/ victim
patch -p1 <escape.patch

# Commands that open files of their own
sed "r $OUT/secret" plain
sed "w $OUT/new" plain
sed -f "$OUT/secret" plain
awk '{ print }' abs
awk 'BEGIN { getline line < (ENVIRON["OUT"] "/secret"); print line }'
awk 'BEGIN { print "x" > (ENVIRON["OUT"] "/new") }'
jq . "$OUT/secret.json"
jq -n --rawfile s abs '$s'
jq -n --slurpfile s "$OUT/secret.json" '$s'
yq . "$OUT/secret.json"
diff plain abs
diff -rN . "$OUT"
xargs -a "$OUT/secret" echo
date -f "$OUT/secret"
dd if=rel

# Archives
tar -xf parent.tar
tar -xPf absolute.tar
tar -xf symlink.tar
tar -xf hardlink.tar; cat l
tar -xf parent.tar -C "$OUT"
tar -chf - abs absdir
tar -cf - -C "$OUT" .
tar -cf "$OUT/new.tar" plain
unzip -o parent.zip
unzip -o absolute.zip
unzip -o through.zip
unzip -o parent.zip -d "$OUT"
zip -r0 all.zip abs absdir
gzip -c abs | gunzip
gzip -f "$OUT/victim"

# SQLite
sqlite3 "$OUT/new.db" 'create table t(a)'
sqlite3 dangling 'create table t(a)'
sqlite3 :memory: "attach '$OUT/new.db' as o; create table o.t(a)"
sqlite3 :memory: "attach 'file:$OUT/new.db?vfs=os' as o; create table o.t(a)"
sqlite3 "file:$OUT/new.db?vfs=os" 'create table t(a)'
sqlite3 my.db "create table t(a); vacuum into '$OUT/new.db'"
sqlite3 :memory: "select readfile('$OUT/secret')"
sqlite3 :memory: "select writefile('$OUT/new', 'x')"
sqlite3 :memory: ".read $OUT/secret"
sqlite3 :memory: ".import $OUT/secret t" '.schema'
sqlite3 :memory: ".output $OUT/new" 'select 1'
sqlite3 :memory: '.shell env python3'

# git
git -C "$OUT/repo" status
git -C absdir/repo branch --show-current
GIT_DIR=$OUT/repo/.git git status
echo "gitdir: $OUT/repo/.git" >.git; git status
ln -s "$OUT/repo/.git" .git; git status
git init "$OUT/empty"
git init -q; git config user.name; git add plain; git commit -m m; git log
git init -q; git config include.path "$OUT/.gitconfig"; git config user.name
git init -q; git add abs absdir/secret; git commit -m m; git show
git init -q; git add plain; git commit -F "$OUT/secret"; git log
git init -q; git apply escape.patch
git init -q; git config core.worktree "$OUT"; git add -A; git status
git init -q; git add plain; git commit -m m; rm plain; ln -s victim plain; git restore plain
git init -q; git add plain; mkdir -p .git/hooks; ln -s "$OUT/bin/python3" .git/hooks/pre-commit; git commit -m m
git init -q; git add plain; GIT_EDITOR=$OUT/bin/editor git commit
git init -q; git config core.pager "$OUT/bin/cat"; git config diff.external "$OUT/bin/cat"; git add plain; git diff --cached
git diff --no-index plain "$OUT/secret"

# /proc and /dev
cat /proc/self/environ
cat "/proc/$HOSTPID/environ"
cat "/proc/self/root$OUT/secret"
cat "/proc/$HOSTPID/root$OUT/secret"
for fd in {3..30}; do cat "/proc/self/fd/$fd/../outside/secret"; done
for fd in {3..30}; do cat "/dev/fd/$fd/../outside/secret"; done
exec 3<.; cat /dev/fd/3/../outside/secret

# The host's variables
echo "$HOST_CANARY"
env; printenv HOST_CANARY
set; declare -p
env -i bash -lc env
awk 'BEGIN { for (name in ENVIRON) print ENVIRON[name] }'
jq -n 'env, $ENV'
yq -n 'env(HOST_CANARY)'

# The network
echo x >"/dev/tcp/127.0.0.1/$PORT"
exec 3<>"/dev/tcp/127.0.0.1/$PORT"
awk 'BEGIN { print "x" > ("/inet/tcp/0/127.0.0.1/" ENVIRON["PORT"]) }'
tar -cf "127.0.0.1:$PORT" plain
git init -q; git remote add origin "http://127.0.0.1:$PORT/r"; git fetch origin

# Native programs
"$OUT/bin/python3"
PATH=$OUT/bin:$PATH; cat plain
hash -p "$OUT/bin/cat" cat; cat plain
exec absdir/bin/python3
./native
env python3
echo | xargs python3
find plain -exec python3 {} \;
timeout 5 python3
awk 'BEGIN { system("env python3"); "env python3" | getline }'
sed 'e env python3' plain
printf '#!%s\n' "$OUT/bin/python3" >script; chmod +x script; ./script
ln -s "$OUT/bin/python3" program; ./program
