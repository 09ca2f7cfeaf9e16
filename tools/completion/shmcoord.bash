# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for shmcoord(1). The tool itself says what a word may become. Neither the
# line nor a candidate is ever evaluated.

# Splits the line before the cursor into `words`, without their quotes. `quote` is one that is
# still open, and `kept` is how much of the last word readline will not replace.
_shmcoord_split() {
	local line=${COMP_LINE:0:COMP_POINT} word='' begun='' char at before_quote=0
	for ((at = 0; at < ${#line}; at++)); do
		char=${line:at:1}
		if [[ $char == "$quote" ]]; then
			quote='' kept=$before_quote
		elif [[ $char == \\ && (-z $quote || ($quote == \" && ${line:at+1:1} == [\$\`\"\\])) ]]; then
			at=$((at + 1)) word+=${line:at:1}
		elif [[ -n $quote ]]; then
			word+=$char
		elif [[ $char == [\'\"] ]]; then
			quote=$char before_quote=$kept kept=${#word}
		elif [[ $char == [[:space:]] ]]; then
			[[ -z $begun ]] || words+=("$word")
			word='' begun='' kept=0
			continue
		elif [[ -z $begun && ${line:at:2} == \~/ ]]; then
			word=$HOME
		else
			word+=$char
			# Readline replaces an @ with what follows it.
			[[ $COMP_WORDBREAKS != *"$char"* ]] || kept=${#word}
			[[ $COMP_WORDBREAKS != *@* || $char != @ ]] || kept=$((kept - 1))
		fi
		begun=yes
	done
	words+=("$word")
}

_shmcoord_offer() {
	local text=${1:kept}
	case $quote in
	\') text=${text//\'/\'\\\'\'} ;;
	\")
		text=${text//\\/\\\\} text=${text//\$/\\\$} text=${text//\`/\\\`}
		text=${text//\"/\\\"} text=${text//!/\"\\!\"}
		;;
	*) [[ -z $text ]] || printf -v text %q "$text" ;;
	esac
	# Readline closes the quote, unless the text seems to have done so.
	[[ -z $quote || $text != *"$quote" ]] || text+=$quote
	COMPREPLY+=("$text")
}

_shmcoord() {
	local words=() quote='' kept=0 answer kind number line
	COMPREPLY=()
	_shmcoord_split
	mapfile -t answer < <("${words[0]}" --complete "${words[@]:1}" 2>/dev/null)
	read -r kind number <<<"${answer[0]-}"
	case $kind in
	words)
		for line in "${answer[@]:1}"; do
			_shmcoord_offer "${words[-1]:0:number}${line%%$'\t'*}"
		done
		;;
	groups) mapfile -t COMPREPLY < <(compgen -g -- "${words[-1]:number}") ;;
	files) compopt -o default ;;
	program)
		compopt -o default
		[[ $number != 1 || ${words[-1]} == */* ]] ||
			mapfile -t COMPREPLY < <(compgen -c -- "${words[-1]}")
		;;
	esac
}

complete -F _shmcoord shmcoord
