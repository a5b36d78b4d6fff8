# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for ilkn-wire. The words come from its own help, so they cannot drift.

_ilkn_wire() {
	local choices=

	if ((COMP_CWORD == 1)); then
		choices=$(ilkn-wire --help | awk '/^  / { print $1 }')
	elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --*-order ]]; then
		choices='msb lsb'
	elif [[ $2 == -* ]]; then
		choices=$(ilkn-wire "${COMP_WORDS[1]}" --help 2>/dev/null | grep -o -- '--[a-z-]*')
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$2")
}

complete -o default -F _ilkn_wire ilkn-wire
