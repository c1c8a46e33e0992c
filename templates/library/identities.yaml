# For the rules on users and groups, whose settings list ranges of {min, max}.

isIdInRanges(id, ranges): ranges.exists(r, id >= r.min && id <= r.max)
describeIdRanges(ranges): ranges.map(r, string(r.min) + '-' + string(r.max)).join(', ')
