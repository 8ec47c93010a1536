"""Knowledge."""

from dryline.web.operations import knowledge
from dryline.web.router import Route

ROUTES = [
    Route("GET", "/teams/{team}/knowledge", knowledge.get_knowledge),
    Route("GET", "/teams/{team}/knowledge/files", knowledge.list_knowledge_files),
    Route("PUT", "/teams/{team}/knowledge/files", knowledge.save_knowledge_file),
    Route("DELETE", "/teams/{team}/knowledge/files", knowledge.delete_knowledge_file, 204),
]
