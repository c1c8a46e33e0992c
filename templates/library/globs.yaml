# Globs: * is any run of characters, and ? any one.

isGlob(text): text.matches('[*?]')
# A glob as a regular expression, unanchored, whose wildcards match the given class.
globRegexOver(glob, class): >-
  glob.split('').map(c, c == '*' ? class + '*' : c == '?' ? class : quoteRegex(c)).join('')
globRegex(glob): globRegexOver(glob, '.')
# A wildcard in the registry stays there, or a repository anywhere could be named to match it.
imageGlobRegex(glob): >-
  globRegexOver(registryPrefix(glob), '[^/]') + globRegex(glob.substring(size(registryPrefix(glob))))

isPrefixGlob(glob): glob.matches(r'^[^*?]*\*$')
isSuffixGlob(glob): glob.matches(r'^\*[^*?/]+/?$')
matchesAnyRegex(text, regexes): size(regexes) > 0 && text.matches('^(' + regexes.join('|') + ')$')

# Whether an image, or a part of one, matches any of the entries. The API server charges a
# regular expression by its length times the text's, so only entries that need one go into it.
# It repeats text, so bind one that takes work: [costly].exists(text, matchesImageGlobs(text, ...)).
matchesImageGlobs(text, entries): >-
  text in entries.filter(e, !isGlob(e)) ||
  entries.filter(e, isPrefixGlob(e)).exists(e, text.startsWith(e.substring(0, size(e) - 1))) ||
  entries.filter(e, isSuffixGlob(e)).exists(e, text.endsWith(e.substring(1))) ||
  matchesAnyRegex(text, entries.filter(e, isGlob(e) && !isPrefixGlob(e) && !isSuffixGlob(e)).map(e, imageGlobRegex(e)))
