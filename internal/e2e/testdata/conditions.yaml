# Each condition is tried in require, deny_if, approve_if and when, with arguments for which it
# holds, fails, is undecidable, or is waived because an optional value is missing.
- condition: {path: args.n, op: gt, value: 100}
  holds: [{n: 101}, {n: 100.5}, {n: 1e3}]
  fails: [{n: 100}, {n: 1e2}, {n: 100.0}, {n: -500}, {n: 0}]
  undecidable:
    - {n: "500"}
    - {n: true}
    - {n: [500]}
    - {n: {value: 5}}
    - {}
    - {n: null}
    - {N: 5}
    - {n: 5, N: 500}
    - {n: 100.00000000000000000001}
    - {n: 1e401}
    - {n: 1e-401}
- condition: {path: args.n, op: lte, value: 9007199254740992}
  holds: [{n: 9007199254740992}, {n: -0}]
  fails: [{n: 9007199254740994}]
  undecidable: [{n: 9007199254740993}, {}, {n: ""}]
- condition: {path: args.n, op: lt, value: 0.3}
  holds: [{n: 0.29}]
  fails: [{n: 0.3}, {n: 3e-1}]
  undecidable: [{n: 0.29999999999999999999}, {}]
- condition: {path: args.n, op: gte, value: 1, optional: true}
  holds: [{n: 1}]
  fails: [{n: 0.5}]
  waived: [{}, {n: null}]
  undecidable: [{n: "1"}, {N: 1}]
- condition: {path: args.force, op: eq, value: true}
  holds: [{force: true}]
  fails: [{force: false}, {}, {force: null}]
  undecidable: [{force: "true"}, {force: 1}, {force: [true]}, {Force: true}, {force: false, FORCE: true}]
- condition: {path: args.n, op: eq, value: 10000}
  holds: [{n: 1e4}, {n: 10000.000}, {n: 0.1E+5}]
  fails: [{n: 10001}]
  undecidable: [{n: "10000"}, {n: 10000.0000000000000001}]
- condition: {path: args.filter, op: eq, value: {a: 1, b: [x]}}
  holds: [{filter: {b: [x], a: 1.0}}]
  fails: [{filter: {a: 2, b: [x]}}, {filter: {a: 1}}]
  undecidable: [{filter: "{}"}]
- condition: {path: args.branch, op: neq, value: main}
  holds: [{branch: dev}, {branch: Main}, {branch: ""}]
  fails: [{branch: main}]
  undecidable: [{}, {branch: null}, {branch: 1}, {branch: [main]}]
- condition: {path: args.region, op: in, value: [eu, 7]}
  holds: [{region: eu}, {region: 7.0}]
  fails: [{region: us}, {region: 8}, {}]
  undecidable: [{region: true}, {region: [eu]}]
- condition: {path: args.region, op: not_in, value: [us, cn]}
  holds: [{region: eu}]
  fails: [{region: cn}]
  undecidable: [{}, {region: 1}, {region: [us]}]
- condition: {path: args.tags, op: contains, value: prod}
  holds: [{tags: [dev, prod]}, {tags: pre-production}]
  fails: [{tags: [production]}, {tags: dev}, {tags: []}, {}]
  undecidable: [{tags: 1}, {tags: {prod: true}}]
- condition: {path: args.key, op: starts_with, value: "tmp/"}
  holds: [{key: tmp/a}]
  fails: [{key: a/tmp/}, {}]
  undecidable: [{key: [tmp/a]}, {"\u212Aey": tmp/a}]
- condition: {path: args.to, op: ends_with, value: "@café.example"}
  holds: [{to: "zoë@café.example"}]
  fails: [{to: "zoe@cafe.example"}, {to: null}]
  undecidable: [{to: 5}]
- condition: {path: args.sql, op: regex, value: '(?i)\bdrop\b'}
  holds: [{sql: "select 1;\nDROP table t"}]
  fails: [{sql: select dropped}, {}]
  undecidable: [{sql: [drop]}]
- condition: {path: args.a.b, op: exists, value: true}
  holds: [{a: {b: false}}, {a: {b: ""}}, {a: {b: []}}]
  fails: [{}, {a: null}, {a: {}}, {a: {b: null}}]
  undecidable: [{a: '{"b": 1}'}, {a: [{b: 1}]}, {A: {b: 1}}, {a: {B: 1}}]
- condition: {path: args.token, op: exists, value: false}
  holds: [{}, {token: null}]
  fails: [{token: 0}]
  undecidable: [{Token: x}]
- condition: {path: 'args["a.b"][1]', op: eq, value: x}
  holds: [{a.b: [w, x]}]
  fails: [{a.b: [x]}, {a: {b: [w, x]}}]
  undecidable: [{a.b: {"1": x}}, {a.b: wx}]
- condition: {path: "args.items[*].n", op: gt, value: 10}
  holds: [{items: [{n: 11}, {n: 12}]}]
  fails: [{items: [{n: 1}, {n: 2}]}]
  # Where only some elements hold, the outcome is that of doubt.
  undecidable:
    - {items: [{n: 11}, {n: 1}]}
    - {items: [{n: 1}, {}]}
    - {items: [{n: 1}, 5]}
    - {items: [{n: 1}, {N: 1}]}
    - {items: []}
    - {items: {n: 1}}
- condition: {path: "args.to[*]", op: ends_with, value: "@example.com", optional: true}
  holds: [{to: [a@example.com]}]
  fails: [{to: [a@example.org]}]
  waived: [{to: []}, {to: [null]}, {}]
  undecidable: [{to: a@example.com}]
- condition: {path: args.path, op: within, value: [/data, /srv/www/]}
  holds: [{path: /data}, {path: /data/}, {path: //data/./a}, {path: /etc/../data/a}, {path: /srv/www/50%.txt}, {path: /data/..a}]
  fails: [{path: /database}, {path: /data/../etc}, {path: /data/..}, {path: /}, {path: /Data/a}, {}]
  undecidable:
    - {path: data/a}
    - {path: ""}
    - {path: "~/a"}
    - {path: "file:///data/a"}
    - {path: '/data/..\etc'}
    - {path: "/data/a\u0000"}
    - {path: /data/%2e%2E/etc}
    - {path: /data/a%2Fb}
    - {path: [/data]}
- condition: {path: args.q, op: sql_read_only, value: postgres}
  holds: [{q: "SELECT count(*) FROM a WHERE b = '; DROP TABLE a';"}]
  fails: [{q: "SELECT 1; DROP TABLE a"}, {q: "SELECT nextval('s')"}, {}]
  undecidable: [{q: "SELECT `a`"}, {q: [SELECT 1]}]
- condition: {path: args.q, op: sql_read_only, value: mysql}
  holds: [{q: "SELECT `a`"}]
  fails: [{q: "SELECT 1 INTO OUTFILE 'a'"}]
  undecidable: [{q: "SELECT 1 /*! , sleep(1) */"}]
- condition: {path: args.url, op: host_in, value: [example.com, "*.example.org", 192.0.2.1]}
  holds:
    - {url: "https://example.com"}
    - {url: "HTTP://EXAMPLE.com.:8080/a?b#c"}
    - {url: "https://other.test@example.com/"}
    - {url: "https://a.b.example.org/"}
    - {url: "http://192.0.2.1/"}
  fails:
    - {url: "https://example.com@other.test/"}
    - {url: "https://example.com.other.test/"}
    - {url: "https://other.test/example.com"}
    - {url: "https://other.test#@example.com"}
    - {url: "https://www.example.com/"}
    - {url: "https://example.org/"}
    - {url: "https://notexample.org/"}
    - {}
  undecidable:
    - {url: example.com}
    - {url: "//example.com"}
    - {url: "ftp://example.com"}
    - {url: "https:example.com"}
    - {url: "https:///example.com"}
    - {url: 'https://example.com\@other.test'}
    - {url: " https://example.com"}
    - {url: "https://example.com/a b"}
    - {url: "https://exam\tple.com"}
    - {url: "https://exämple.com"}
    - {url: "https://ex%61mple.com"}
    - {url: "http://[2001:db8::1]/"}
    - {url: "http://3221225985/"}
    - {url: "http://0xC0.0.2.1/"}
    - {url: "http://192.0.2.01/"}
    - {url: "http://192.0.513/"}
    - {url: 5}
- condition: {expr: args.n != 500 || has(args.force) && args.force}
  holds: [{n: 1}, {force: true}]
  fails: [{n: 500}, {n: 5e2, force: null}]
  undecidable: [{}, {n: "500"}, {n: 500, Force: true}, {n: 500, force: "yes"}, {n: 500.00000000000000000001}]
