"""The XML formats, and the parser behind them. The samples are model-written."""

import gzip
import io
import json

import pytest

import docsim
from docsim.reading.formats.xml_records import parser
from docsim.reading.opening import open_bytes
from docsim.reading.source import Source
from docsim.reading.streams import Stream
from docsim.settings import InputSettings
from tests.conftest import DATA, needs_data, run_cli

PUBMED_DOCTYPE = '<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">'
PUBMED_ARTICLE = """<PubmedArticle><MedlineCitation><PMID Version="1">41</PMID><Article>
<Journal><ISSN>1234-5678</ISSN><JournalIssue><Volume>12</Volume><Issue>3</Issue>
<PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></JournalIssue><Title>Reef Letters</Title></Journal>
<ArticleTitle>CO<sub>2</sub> and <i>Acropora</i> récifs.</ArticleTitle>
<Pagination><MedlinePgn>101-10</MedlinePgn></Pagination>
<ELocationID EIdType="doi" ValidYN="N">10.1000/wrong</ELocationID><ELocationID EIdType="doi">10.1000/AB</ELocationID>
<Abstract><AbstractText Label="AIM">Count <b>all</b> corals.</AbstractText>
<AbstractText Label="RESULTS">Few, p &lt; 0.05.</AbstractText><CopyrightInformation>Ours</CopyrightInformation>
</Abstract><AuthorList><Author><LastName>Müller</LastName><ForeName>Ana</ForeName><Suffix>Jr</Suffix></Author>
<Author ValidYN="N"><LastName>Muler</LastName></Author><Author><CollectiveName>Reef Group</CollectiveName></Author>
</AuthorList><Language>eng</Language><PublicationTypeList><PublicationType>Review</PublicationType>
</PublicationTypeList></Article><CommentsCorrectionsList><CommentsCorrections><PMID>9</PMID></CommentsCorrections>
</CommentsCorrectionsList><MeshHeadingList><MeshHeading><DescriptorName>Anthozoa</DescriptorName></MeshHeading>
</MeshHeadingList><KeywordList><Keyword>heat</Keyword></KeywordList></MedlineCitation><PubmedData><ReferenceList>
<Reference><ArticleIdList><ArticleId IdType="doi">10.1000/cited</ArticleId></ArticleIdList></Reference></ReferenceList>
</PubmedData></PubmedArticle>"""
PUBMED_CHAPTER = """<PubmedBookArticle><BookDocument><PMID>42</PMID><Book><Publisher><PublisherName>Sea Press
</PublisherName></Publisher><BookTitle>Reefs</BookTitle><PubDate><Year>2010</Year></PubDate>
<AuthorList Type="editors"><Author><LastName>Editor</LastName></Author></AuthorList><Isbn>9780000000002</Isbn></Book>
<ArticleTitle>Atolls</ArticleTitle><AuthorList Type="authors"><Author><LastName>Lee</LastName><Initials>K</Initials>
</Author></AuthorList><Abstract><AbstractText>Rings of coral.</AbstractText></Abstract></BookDocument>
</PubmedBookArticle>"""
DC = """<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:title>Reefs and
  heat</dc:title><dc:creator>Müller, Ana</dc:creator><dc:contributor>Adviser, A.</dc:contributor>
<dc:subject>coral; heat</dc:subject><dc:description>Corals bleach.</dc:description>
<dc:description>Corals bleach.</dc:description><dc:description>Comment: 9 pages</dc:description>
<dc:date>2019-12-30T10:00:00Z</dc:date><dc:date>2020-02</dc:date><dc:date>info:eu-repo/date/embargoEnd/2018</dc:date>
<dc:identifier>https://example.org/10.5555/7</dc:identifier><dc:identifier>doi:10.1000/AB</dc:identifier>
<dc:relation>https://doi.org/10.1000/cited</dc:relation><dc:source>1234-5678</dc:source>
<dc:source>Reef Letters; Vol. 12 No. 3 (2020); 101-110</dc:source></oai_dc:dc>"""
RESOURCE = """<resource xmlns="http://datacite.org/schema/kernel-4">
<identifier identifierType="DOI">10.1000/AB</identifier>
<creators><creator><creatorName>Ana Müller</creatorName><givenName>Ana</givenName><familyName>Müller</familyName>
</creator><creator><creatorName nameType="Organizational">Reef Group</creatorName></creator></creators>
<titles><title titleType="TranslatedTitle">Riffe</title><title>Reefs</title><title titleType="Subtitle">a count</title>
</titles><publisher>Sea Press</publisher><publicationYear>2020</publicationYear><subjects><subject>coral</subject>
<subject>FOS: Biological sciences</subject><subject subjectScheme="SDG">14. Life below water</subject></subjects>
<descriptions><description descriptionType="Other">Funded.</description>
<description descriptionType="Abstract">Corals<br/>bleach.</description></descriptions><relatedItems>
<relatedItem relationType="IsPublishedIn"><titles><title>Reef Letters</title></titles><volume>12</volume>
<firstPage>101</firstPage><lastPage>110</lastPage></relatedItem></relatedItems></resource>"""
OPENAIRE = """<o:resource xmlns:o="http://namespace.openaire.eu/schema/oaire/"
xmlns:d="http://datacite.org/schema/kernel-4" xmlns:dc="http://purl.org/dc/elements/1.1/">
<d:titles><d:title>Reefs</d:title></d:titles><d:creators><d:creator><d:creatorName>Lee, K.</d:creatorName></d:creator>
</d:creators><d:identifier identifierType="Handle">1/2</d:identifier><d:alternateIdentifiers>
<d:alternateIdentifier alternateIdentifierType="DOI">10.1000/ab</d:alternateIdentifier></d:alternateIdentifiers>
<d:dates><d:date dateType="Available">2022</d:date><d:date dateType="Issued">2020-05</d:date></d:dates>
<dc:description>Corals bleach.</dc:description><o:citationTitle>Reef Letters</o:citationTitle></o:resource>"""
ARXIV = """<arXiv xmlns="http://arxiv.org/OAI/arXiv/"><id>2001.1</id><created>2020-01-02</created>
<updated>2022-01-01</updated><authors><author><keyname>Lee</keyname><forenames>K.</forenames></author><author>
<keyname>Collaboration</keyname><forenames>Reef</forenames></author></authors><title>Reefs</title>
<categories>cs.DL</categories><journal-ref>Reef Letters</journal-ref><doi>10.1000/ab</doi>
<abstract> Corals\nbleach. </abstract></arXiv>"""
ARXIV_RAW = r"""<arXivRaw xmlns="http://arxiv.org/OAI/arXivRaw/"><id>2001.1</id><version version="v1">
<date>Thu, 2 Jan 2020 19:18:42 GMT</date></version><version version="v2"><date>Sat, 1 Jan 2022</date></version>
<title>Reefs</title><authors>A. M\"uller (1 and 2), K. Lee, Jr. and B. Anderson ((1) Bonn, (2) Kiel)</authors>
<journal-ref>Reef Letters</journal-ref><doi>10.1000/ab</doi><abstract>Corals bleach.</abstract></arXivRaw>"""
JATS_DOCTYPE = '<!DOCTYPE article PUBLIC "-//NLM//DTD JATS (Z39.96) v1.2//EN" "JATS.dtd">'
JATS = r"""<article xmlns:mml="http://www.w3.org/1998/Math/MathML" xml:lang="en"><front><journal-meta>
<journal-title-group><journal-title>Reef Letters</journal-title></journal-title-group></journal-meta><article-meta>
<article-id pub-id-type="pmid">41</article-id><article-id pub-id-type="doi">10.1000/AB</article-id><title-group>
<article-title>Reefs and CO<sub>2</sub><xref ref-type="fn">*</xref></article-title></title-group><contrib-group>
<contrib contrib-type="author"><name><surname>Müller</surname><given-names>Ana</given-names></name></contrib>
<contrib contrib-type="author"><collab>Reef Group<contrib-group><contrib><name><surname>Member</surname></name>
</contrib></contrib-group></collab></contrib><contrib contrib-type="editor"><name><surname>Editor</surname></name>
</contrib></contrib-group><pub-date pub-type="pmc-release"><year>2023</year></pub-date><pub-date pub-type="epub">
<year>2020</year></pub-date><volume>12</volume><elocation-id>e7</elocation-id>
<abstract abstract-type="teaser"><p>Read on.</p></abstract><abstract><title>Abstract</title><p>Corals bleach.</p>
</abstract><kwd-group><kwd>coral</kwd></kwd-group></article-meta></front><body><sec><title>Heat</title>
<p>Warm water<sup><xref>1</xref></sup> drives<fn><p>In summer.</p></fn> the algae out of their hosts at <inline-formula>
<alternatives><tex-math>\documentclass{minimal}\begin{document}$T$\end{document}</tex-math>
<mml:math><mml:mi>T</mml:mi></mml:math></alternatives></inline-formula> degrees.</p>
<table-wrap><table><tr><td>north</td><td>south</td></tr></table></table-wrap></sec></body><back><app-group><app>
<p>More tables.</p></app></app-group><ref-list><ref><article-title>Cited</article-title></ref></ref-list></back>
<sub-article><body><p>A review.</p></body></sub-article></article>"""
TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader xml:lang="en"><fileDesc><titleStmt>
<title level="a" type="main">Reefs</title></titleStmt><sourceDesc><biblStruct><analytic><author><persName>
<forename type="first">Ana</forename><forename type="middle">B</forename><surname>Müller</surname></persName>
<email>a@example.org</email></author><author><affiliation><orgName>Sea School</orgName></affiliation></author>
</analytic><monogr><title level="j" type="main">Reef Letters</title><imprint><biblScope unit="volume">12</biblScope>
<biblScope unit="page" from="101" to="110"/><date type="published" when="2020-05-01"/></imprint></monogr>
<idno type="MD5">AB</idno><idno type="DOI">10.1000/AB</idno></biblStruct></sourceDesc></fileDesc><profileDesc>
<textClass><keywords><term>coral</term></keywords></textClass><abstract><div><p><s>Corals bleach.</s><s>Some die.</s>
</p></div></abstract></profileDesc></teiHeader><text><body><div><head>Heat</head><p>Warm water<ref>1</ref> drives the
algae out of their hosts.</p></div><note place="foot">In summer.</note></body><back><div type="references"><listBibl>
<biblStruct xml:id="b0"><analytic><title>Cited</title></analytic></biblStruct></listBibl></div></back></text></TEI>"""
DELETED = '<record><header status="deleted"><identifier>oai:x:0</identifier></header></record>'


def record(metadata, number=1):
    return f"<record><header><identifier>oai:x:{number}</identifier></header><metadata>{metadata}</metadata></record>"


def response(content, request=""):
    return f'<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><request {request}/>{content}</OAI-PMH>'


def endnote(title):
    return f"<xml><records><record><titles><title>{title}</title></titles></record></records></xml>"


@pytest.fixture
def read(tmp_path):
    def records(content, name="a.xml", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        found = docsim.read(tmp_path / name, **options).to_pylist()
        return [{field: value for field, value in one.items() if value is not None} for one in found]

    return records


def row_of(content):
    """As the reader gives it, with the keys for the writers of references."""
    return next(open_bytes(content.encode(), Source("a.xml", "a.xml", InputSettings()))).as_dicts()[0]


def test_pubmed_articles_and_chapters(read):
    content = f"{PUBMED_DOCTYPE}<PubmedArticleSet>{PUBMED_ARTICLE}{PUBMED_CHAPTER}</PubmedArticleSet>"
    article, chapter = read(gzip.compress(content.encode()), "a.xml.gz")
    assert article == {
        "id": "a.xml.gz:41",
        "title": "CO2 and Acropora récifs.",
        "abstract": "AIM: Count all corals. RESULTS: Few, p < 0.05.",
        "keywords": ["heat", "Anthozoa"],
        "authors": ["Müller, Ana, Jr", "Reef Group"],
        "year": 1998,
        "doi": "10.1000/ab",
        "journal": "Reef Letters",
        "volume": "12",
        "pages": "101-10",
        "language": "eng",
    }
    assert chapter == {
        "id": "a.xml.gz:42",
        "title": "Atolls",
        "abstract": "Rings of coral.",
        "authors": ["Lee, K"],
        "year": 2010,
        "journal": "Reefs",
    }


ENDNOTE = """<xml><records><record><contributors><authors><author>Lee, K.</author><author>Reef Group,</author></authors>
</contributors><isbn>1234-5678 (Print)</isbn><accession-num>41</accession-num><notes>Seen</notes>
<remote-database-provider>NLM</remote-database-provider></record></records></xml>"""


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (PUBMED_ARTICLE, {"pmid": "41", "issue": "3", "issn": "1234-5678", "group_authors": ["Reef Group"]}),
        (PUBMED_CHAPTER, {"type": "Book Chapter", "isbn": "9780000000002", "publisher": "Sea Press"}),
        (DC, {"issue": "3", "issn": "1234-5678", "notes": "9 pages", "url": "https://example.org/10.5555/7"}),
        (RESOURCE, {"publisher": "Sea Press", "group_authors": ["Reef Group"]}),
        (JATS, {"pmid": "41", "group_authors": ["Reef Group"]}),
        (ENDNOTE, {"pmid": "41", "issn": "1234-5678 (Print)", "notes": "Seen", "group_authors": ["Reef Group,"]}),
        (ENDNOTE.replace("NLM", "Ovid"), {"pmid": None}),
    ],
    ids=range(7),
)
def test_rows_have_what_the_writers_need(content, keys):
    row = row_of(content)
    assert {key: row[key] for key in keys} == keys


def test_pubmeds_deletions_are_told(read):
    deletions = "<DeleteCitation><PMID>7</PMID><PMID>8</PMID></DeleteCitation>"
    with pytest.warns(docsim.DocsimWarning, match="lists 2 PMIDs as deleted"):
        assert len(read(f"<PubmedArticleSet>{PUBMED_ARTICLE}{deletions}</PubmedArticleSet>")) == 1


IN_DATACITE = {
    "title": "Reefs: a count",
    "abstract": "Corals\nbleach.",
    "keywords": ["coral"],
    "authors": ["Müller, Ana", "Reef Group"],
    "volume": "12",
    "pages": "101-110",
}
IN_DC = IN_DATACITE | {
    "title": "Reefs and heat",
    "abstract": "Corals bleach.",
    "keywords": ["coral", "heat"],
    "authors": ["Müller, Ana"],
}
SHARED = {"title": "Reefs", "abstract": "Corals bleach.", "year": 2020, "doi": "10.1000/ab", "journal": "Reef Letters"}


@pytest.mark.parametrize(
    ("metadata", "fields"),
    [
        (DC, IN_DC),
        (DC.replace("oai_dc:dc", "oai_dc:qualifieddc"), IN_DC),
        (RESOURCE, IN_DATACITE),
        (f"<oai_datacite><schemaVersion>4</schemaVersion><payload>{RESOURCE}</payload></oai_datacite>", IN_DATACITE),
        (OPENAIRE, {"authors": ["Lee, K."]}),
        (ARXIV, {"authors": ["Lee, K.", "Collaboration, Reef"]}),
        (ARXIV_RAW, {"authors": ["A. Müller", "K. Lee, Jr.", "B. Anderson"]}),
    ],
    ids=range(7),
)
def test_oai_pmh_in_each_metadata_format(read, metadata, fields):
    expected = [{"id": "oai:x:1", **SHARED, **fields}]
    assert read(response(f"<GetRecord>{record(metadata)}</GetRecord>")) == expected
    assert read(f"<harvest>{DELETED}{record(metadata)}</harvest>") == expected


def test_deleted_records_are_counted_and_told(tmp_path):
    (tmp_path / "a.xml").write_text(response(f"<ListRecords>{DELETED}{record(DC)}{DELETED}</ListRecords>"), "utf-8")
    done = run_cli("convert", tmp_path / "a.xml", "--summary", tmp_path / "s.json")
    assert "Read 1 record from 1 file; 2 deleted records left out." in done.stderr
    assert json.loads((tmp_path / "s.json").read_text())["counts"]["deleted"] == 2


def test_only_the_first_of_several_pages_warns_of_more(read):
    page = f"<ListRecords>{record(DC)}<resumptionToken>next</resumptionToken></ListRecords>"
    with pytest.warns(docsim.DocsimWarning, match="a.xml ends with a resumptionToken"):
        assert len(read(response(page))) == 1
    assert len(read(response(page, 'resumptionToken="this"'))) == len(read(response(page.replace("next", "")))) == 1


def test_no_match_is_an_empty_list(read):
    with pytest.warns(docsim.DocsimWarning) as caught:
        assert read(response('<error code="noRecordsMatch"/>')) == []
    assert "noRecordsMatch" in str(caught[0].message)


@pytest.mark.parametrize("namespace", ["kernel-2.2", "kernel-3", "kernel-4", ""])
def test_datacite_alone_and_many(read, namespace):
    one = RESOURCE.replace(
        "http://datacite.org/schema/kernel-4", namespace and f"http://datacite.org/schema/{namespace}"
    )
    assert read(one) == [{"id": "10.1000/AB", **SHARED, **IN_DATACITE}]
    many = read(f"<resources>{one}{one.replace('/AB', '/CD')}</resources>")
    assert [found["doi"] for found in many] == ["10.1000/ab", "10.1000/cd"]


def test_a_jats_article(read):
    assert read(JATS_DOCTYPE + JATS, "a.nxml") == [
        SHARED
        | {
            "id": "a.nxml",
            "title": "Reefs and CO2",
            "keywords": ["coral"],
            "text": "Heat\nWarm water 1 drives the algae out of their hosts at T degrees.\nnorth south\nIn summer.\n"
            "More tables.",
            "authors": ["Müller, Ana", "Reef Group"],
            "volume": "12",
            "pages": "e7",
            "language": "en",
        }
    ]


def test_a_tei_article(read):
    assert read(TEI) == [
        SHARED
        | {
            "id": "a.xml",
            "abstract": "Corals bleach. Some die.",
            "keywords": ["coral"],
            "text": "Heat\nWarm water 1 drives the algae out of their hosts.\nIn summer.",
            "authors": ["Müller, Ana B"],
            "volume": "12",
            "pages": "101-110",
            "language": "en",
        }
    ]


def test_sets_of_articles(read, monkeypatch):
    monkeypatch.setattr(parser, "_PIECE_BYTES", 5000)
    articles = read(f"<pmc-articleset>{JATS}{JATS.replace('>41<', '>42<')}</pmc-articleset>")
    assert [one["id"] for one in articles] == ["a.xml:41", "a.xml:42"]
    # Each of GROBID's articles has the same ids for its references.
    corpus = read(f"<teiCorpus><teiHeader/>{''.join(TEI.replace('/AB', f'/{n}') for n in range(9))}</teiCorpus>")
    assert [one["id"] for one in corpus] == [f"a.xml:10.1000/{n}" for n in range(9)]


@pytest.mark.parametrize("article", [JATS, TEI], ids=["jats", "tei"])
def test_an_article_is_a_manuscript(tmp_path, article):
    (tmp_path / "a.xml").write_text(article, "utf-8")
    passages = docsim.compare(tmp_path / "a.xml", "Heat drives the algae out of their hosts.")["passages"]
    assert len(passages) == 1


def test_the_entities_of_a_dtd_are_known_without_it(read, tmp_path):
    (tmp_path / "own.dtd").write_text('<!ENTITY own "from the DTD"> and no valid DTD')
    doctype = f'<!DOCTYPE article SYSTEM "{(tmp_path / "own.dtd").as_uri()}">'
    [found] = read(doctype + JATS.replace("More tables.", "R&eacute;cif&nbsp;&ndash; &agr;&OHgr; &own;"))
    assert found["text"].endswith("Récif – αΩ &own;")


@pytest.mark.parametrize(
    ("declared", "saved", "title"),
    [
        ("ISO-8859-2", "iso8859-2", "Łódź"),
        ("windows-1251", "cp1251", "Рифы"),
        ("Shift_JIS", "shift_jis", "珊瑚礁"),
        ("ISO-2022-JP", "iso2022_jp", "珊瑚礁"),
        ("UTF-16", "utf-16", "Łódź"),
        ("UTF-16", "utf-8", "Łódź"),
        ("UTF-8", "utf-16", "Łódź"),
        ("ISO-8859-2", "utf-8-sig", "Łódź"),
    ],
)
def test_the_charset(read, declared, saved, title):
    assert read(f'<?xml version="1.0" encoding="{declared}"?>{endnote(title)}'.encode(saved))[0]["title"] == title


def test_a_named_encoding_comes_before_the_declared_one(read):
    content = f'<?xml version="1.0" encoding="ISO-8859-1"?>{endnote("Рифы")}'.encode("cp1251")
    assert read(content, encoding="cp1251")[0]["title"] == "Рифы"


def test_slips_that_cost_no_text_are_passed_over(read):
    assert (
        read('\n<?xml version="1.0"?><!-- <a> -->' + endnote("Pasted\x0b<x:b>text</x:b>"))[0]["title"] == "Pasted text"
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<?xml version="1.0"?><m:mods xmlns:m="m"><m:name/></m:mods>', "root element <mods>"),
        (response('<error code="badArgument">No such set.</error>'), r"an error \(badArgument: No such set\)"),
        (response("<ListIdentifiers><header/></ListIdentifiers>"), "is to ListIdentifiers"),
        (response(record("<record><leader/></record>")), "'oai:x:1' has its metadata as <record>"),
        (response(record("")), "'oai:x:1' has no metadata"),
        ('<!DOCTYPE article [<!ENTITY own SYSTEM "own.txt">]>' + JATS.replace("Heat", "&own;"), "declares entities"),
        ('<!DOCTYPE article [<!ENTITY % own SYSTEM "own.dtd">%own;]>' + JATS, "declares entities"),
        (JATS.replace("Heat", "&nbsp;"), "record 1: .*line 11, .*'nbsp' not defined"),
        (JATS.replace("Heat", "<b>" * 61 + "</b>" * 61), "nested more than 64"),
        (JATS.replace("Heat", "<b>" * 5000), "nested more than 64"),
        (f"<PubmedArticleSet>{PUBMED_ARTICLE}", "record 2: .*cut off"),
        (RESOURCE * 2, "record 2: .*Extra content"),
        ('<?xml version="1.0" encoding="none-such"?>' + JATS, "none-such"),
    ],
    ids=range(13),
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(docsim.InputError, match=f"a.xml.*{message}"):
        read(content)


def test_the_records_before_a_fault_are_kept(read):
    content = f"<PubmedArticleSet>{PUBMED_ARTICLE}{PUBMED_CHAPTER}<PubmedArticle></Wrong>"
    with pytest.warns(docsim.DocsimWarning, match="record 3"):
        assert len(read(content, skip_bad=True)) == 2


def test_a_cut_anywhere_gives_the_whole_records_and_no_other():
    content = response("<ListRecords>" + "".join(record(ARXIV, number) for number in range(3)) + "</ListRecords>")
    for end in range(100, len(content)):
        source = Source("a.xml", "a.xml", InputSettings(skip_bad=True))
        count = sum(len(rows.places) for rows in open_bytes(content[:end].encode(), source))
        assert (count, source.skipped) == (content[:end].count("</record>"), 1)


def test_a_record_over_the_limit_is_refused_as_it_grows(read, monkeypatch):
    monkeypatch.setattr(parser, "MAX_RECORD_BYTES", 1 << 20)
    with pytest.raises(docsim.InputError, match="record 1: the record is over the limit"):
        read(endnote("word " * 400_000))


def test_the_size_of_the_pieces_changes_nothing(read, monkeypatch):
    content = response("<ListRecords>" + "\n".join(record(DC, number) for number in range(5)) + "</ListRecords>")
    whole = read(content)
    monkeypatch.setattr(parser, "_PIECE_BYTES", 7)
    assert read(content) == whole and len(whole) == 5


def test_the_tree_does_not_grow(monkeypatch):
    monkeypatch.setattr(parser, "_PIECE_BYTES", 1000)
    content = "<a>" + "<page><note/><list><record><b/></record></list></page>" * 2000 + "</a>"
    reader = parser.xml_reader(["record"], lambda element, _: {"size": element.xpath("count(//*)")})
    batches = reader(Stream(io.BytesIO(content.encode())), Source("a.xml", "a.xml", InputSettings()))
    sizes = [size for rows in batches for size in rows.column("size")]
    assert len(sizes) == 2000 and max(sizes) < 200


@needs_data
@pytest.mark.parametrize(
    ("files", "count"), [("pubmed_xml/*", 6), ("jats/*", 2), ("oai_pmh/*", 126), ("datacite/*.xml", 42)]
)
def test_real_files(files, count):
    table = docsim.read(DATA / "formats" / files)
    assert table.num_rows == count
    assert table["title"].null_count == table["authors"].null_count == table["year"].null_count == 0
