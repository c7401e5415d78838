#!/usr/bin/env bash
# The main job on the density-guided paper's logs. usage: demo.sh INLIER FOLDER
set -euo pipefail
inlier=$1
folder=$2
band='theta >= 2*pi/5 && theta <= 3*pi/5'

mkdir -p "$folder/logs"
config="$folder/pendulum.json"
[[ -e $config ]] || cp "$(dirname "$0")/../examples/pendulum.json" "$config"

echo "Logging a pendulum under random torque. An episode stops on entering 72 to 108 degrees." >&2
"$inlier" collect pendulum --episodes 2000 --stop-when "$band" --seed 1 --out "$folder/logs/pendulum.csv"
"$inlier" run "$config" --out "$folder/run" | grep -v '^Report: '

echo
echo "On the true pendulum, from starts that can avoid the band:"
"$inlier" evaluate "$folder/run" --env '{"kind": "pendulum", "start": "avoidable"}' --count "$band"
echo
echo "Report: $(cd "$folder/run" && pwd)/report.html"
