use std::sync::Arc;

use super::{Request, Template, expand};

fn expanded(text: &str) -> String {
    let read = |text: &str| Arc::new(Template::new("a.fypp".into(), text.replace('|', "\n")));
    let include = |_: &_, _: &str| Some(read("#:def twice(x)|${x}$ ${x}$|#:enddef"));
    let request = Request { include: &include, defines: &[], trusts_settings: false, forced: &[] };
    expand(&read(text), request).text().trim_end().replace('\n', "|")
}

#[test]
fn what_is_known_is_expanded_as_fypp_does() {
    let cases = [
        ("#:for n, x in enumerate(['a', 'b'], 1)|${x}$_${n * 2}$|#:endfor", "a_2|b_4"),
        (
            "#! no|#:include 'm'|@:twice(f(a, b))|$:twice('c'.upper())|y = @{twice({1, 2})}@",
            "f(a, b) f(a, b)|C C|y = 1, 2 1, 2",
        ),
        ("#:def m(*a, k=1)|${', '.join(a)}$ ${k}$|#:enddef|@:m(p, &|  & q, k=2)", "p, q 2"),
        ("#:def m(a, b)|$:b|$:a|#:enddef|#:block m|x|#:contains|y|#:endblock", "y|x"),
        (
            "#:for r in range(1, 3)|a(#{for i in range(r)}#:#{if i < r - 1}#,#{endif}##{endfor}#)|#:endfor",
            "a(:)|a(:,:)",
        ),
        ("${[f'{k}{v}' for k, v in {'a': 1, 'b': 2}.items() if v != 1]}$ ${'%s_{}'[:2] % 'x'}$", "['b2'] x"),
        ("#:set f = lambda a, b=2: '{1}{0}'.format(a, b)|${f(1)}$ ${-7 // 2}$", "21 -4"),
        (r"${re.sub(re.compile(',(?![^(]*\\))'), ';', 'a(1,2),b')}$ ${dict([(1, 'p')]).get(1)}$", "a(1,2);b p"),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_eq!(expanded(text), expected, "{text}"));
}

#[test]
fn what_builds_differ_in_stays() {
    let cases = [
        ("#:set N = 4|#:if N > 2 and True|a${N}$(${N}$)|#:endif", "#:if N > 2|a4(${N}$)|#:endif"),
        ("#:for x in ['a']|#:if x == 'b' or not B|${g(x)}$|#:endif|#:endfor", "#:if not B|${g('a')}$|#:endif"),
        ("#:for x in LIST|v_${x}$|#:endfor", "v_${x}$"),
        ("#:if A|#:set v = 'p'|#:else|#:set v = 'q'|#:endif|${v}$", "#:if A|p|#:else|q|#:endif"),
        ("x#{if defined('A')}#y#{endif}#", "#:if bool(defined('A'))|xy|#:else|x|#:endif"),
        ("#:def m()|$:m()|#:enddef|$:m()", "$:m()"),
    ];
    cases.into_iter().for_each(|(text, expected)| assert_eq!(expanded(text), expected, "{text}"));
}
