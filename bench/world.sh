# Fills an empty world. Run by bash -e in $HOME/project.
guardrun=$1 config=$2 files=$3 sessions=$4 decisions=$5 trusted=$6

# A home of 100 entries, some of which hold secrets.
mkdir -p ~/.config/guardrun ~/.cache ~/.local/state ~/.ssh ~/.aws ~/others
echo key >~/.ssh/id_ed25519
echo key >~/.aws/credentials
mkdir ~/folder{1..43}
touch ~/file{1..50}
printf '%s' "$config" >~/.config/guardrun/config.toml

for ((i = 0; i < files / 50; i++)); do
	mkdir "part$i"
	touch "part$i/file"{1..50}.txt
done
git init -q
git add .
git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm first

"$guardrun" trust
for ((i = 1; i < trusted; i++)); do
	mkdir ~/others/$i
	"$guardrun" trust ~/others/$i
done

# The trails repeat one real decision.
"$guardrun" -c true
cd ~/.local/state/guardrun/decision
decision=$(<"$GUARDRUN_SESSION.jsonl")
yes "$decision" | head -n "$decisions" >>"$GUARDRUN_SESSION.jsonl"
for ((i = 1; i < sessions; i++)); do
	echo "$decision" >"earlier$i.jsonl"
done
