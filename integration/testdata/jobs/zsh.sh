# needs: zsh
zsh -c 'cat <<END
done
END'
