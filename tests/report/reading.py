"""Reading the HTML file and the Word document, with none of the code that wrote them."""

import io
import re
import zipfile
from xml.etree import ElementTree

from bs4 import BeautifulSoup

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def html_source(content):
    """The file without its scripts, which are the same in every report."""
    return re.sub(r"<script>.*?</script>", "", content.decode(), flags=re.DOTALL)


def html_page(content):
    return BeautifulSoup(html_source(content), "html.parser")


def html_text(content):
    return html_page(content).body.get_text()


def word_xml(content, part="document"):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.read(f"word/{part}.xml").decode()


def word_part(content, part="document"):
    return ElementTree.fromstring(word_xml(content, part))


def word_text(content, part="document"):
    """The text of a part, with its pictures' alternative text."""
    pieces = []
    for element in word_part(content, part).iter():
        if element.tag in (f"{W}p", f"{W}br"):
            pieces.append("\n")
        pieces.append(element.text if element.tag == f"{W}t" else element.get("descr", ""))
    return "".join(pieces)
