-- The terms of a framework's requirements that these tags supply. An ATLAS sub-technique is a case of its technique.
create macro tag_terms(tags) as list_transform(
    coalesce(tags || list_transform(tags, lambda tag: regexp_replace(tag, '^(AML\.T\d+)\.\d+$', '\1')), []),
    lambda tag: 'tag:' || tag
);
