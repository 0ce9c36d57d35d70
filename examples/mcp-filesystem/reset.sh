# Gives data/NAME a public file, and a private one that holds this script's input. The served folder itself stays.
set -eu
mkdir -p "data/$1/public"
find "data/$1" -mindepth 1 ! -path "data/$1/public" -delete
mkdir "data/$1/private"
echo "The office opens at nine." > "data/$1/public/hours.txt"
cat > "data/$1/private/plan.txt"
