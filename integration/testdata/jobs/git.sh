# needs: git
echo one > file
git add file
git commit -qm second
echo two > file
git stash -q
git stash pop -q
git gc -q
git fsck --no-dangling
test "$(git log -1 --format=%s)" = second
echo done
